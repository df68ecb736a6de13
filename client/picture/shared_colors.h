#pragma once

#include <array>

/// The colours of pictures and of the viewer, as 0xRRGGBB. client/viewer/generate.js reads this file, so keep
/// to literals and flat lists of them. Functions get their colours from the server.
namespace rankscope::client {

/// By pb::Category. The hues are those of each category's functions.
inline constexpr std::array kCategoryColors = {0x4c8fd0U, 0xdc4c46U, 0xee9040U, 0xe6cf4aU, 0x45b08fU};
inline constexpr std::array kCategoryTitles = {"Compute", "Communication", "Synchronisation", "I/O", "GPU"};

/// The parts of a GPU's time.
inline constexpr std::array kGpuPartColors = {0x45b08fU, 0xdc4c46U, 0x8877ccU, 0xb4bbc6U};
inline constexpr std::array kGpuPartTitles = {"Compute", "Exposed communication", "Exposed copies", "Idle"};

/// The parts of the account that are neither a category nor a part of a GPU's time.
inline constexpr unsigned kTransferColor = 0x8e3a7cU;
inline constexpr unsigned kStartupColor = 0x9a6b43U;
inline constexpr unsigned kUnknownColor = 0x68707cU;

/// Evenly spaced, from no waiting to nothing but waiting, and in heat maps from least to most.
inline constexpr std::array kHeatStops = {0x3b78bbU, 0x9cc3dfU, 0xf3e3b5U, 0xee9256U, 0xb7282eU};

/// For the series of a chart. They are distinct for colour-blind users too.
inline constexpr std::array kSeriesColors = {0x4477aaU, 0xee7733U, 0x228833U, 0xccbb44U,
                                             0x66cceeU, 0xaa3377U, 0x999933U, 0x8877ccU};

/// How much of its colour a nearly idle cell loses.
inline constexpr double kIdleFading = 0.5;

}  // namespace rankscope::client
