#include "server/model/categories.h"

#include <re2/re2.h>
#include <re2/set.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <sstream>
#include <vector>

#include "common/error.h"

namespace rankscope {
namespace {

constexpr std::array<std::string_view, kCategoryCount> kCategoryNames = {"compute", "communication",
                                                                         "synchronisation", "io", "gpu"};

constexpr std::string_view kBuiltInRules = R"(
io               (?i)p?mpi_file_.*
synchronisation  (?i)p?mpi_(i?barrier|win_(fence|lock|unlock|wait|flush|start|complete)).*
communication    (?i)p?mpi_[a-z].*
synchronisation  (?i)(nccl|gloo|c10d)::?barrier.*|p?shmem_(barrier|sync|wait|quiet|fence).*|action_barrier
communication    (void )?[nr]ccl(Dev)?Kernel.*|[nr]ccl[A-Z:].*|gloo:.*|c10d::.*|record_param_comms|p?shmem_.*
communication    action_(i?send|i?recv|sendRecv|wait|bcast|reduce|all|gather|scatter).*
synchronisation  !\$omp ((implicit |explicit )?barrier|ibarrier|taskwait)\b.*|!\$omp (critical|ordered)( @.*)?
synchronisation  <omp (idle|barrier wait|task wait|mutex wait)>|<gpu sync>
synchronisation  (?i)(gomp_|_*kmpc?_)\w*(barrier|taskwait)\w*\b.*|omp_set_(nest_)?lock\b.*
synchronisation  _*(pthread_(join|cond_(timed)?wait|mutex_lock|barrier_wait|spin_lock|rwlock_..lock)|sem_wait)\b.*
synchronisation  (cu|cuda|hip)[A-Z]\w*Synchronize\w*\b.*|cl(Finish|WaitForEvents)|(Stream|Context|Event) Sync
io               _*(libc_)?(p?(read|write)v?|f?open|f?close|fread|fwrite|fflush|fsync|lseek)(64)?( \[.*\])?
io               H5[DF](read|write|open|create|close|flush)\w*\b.*|nc(mpi)?_(get|put|open|create|close)\w*\b.*
gpu              <gpu .*>
)";

/// A range of colours in the OKLCH space, where equal steps look equal.
struct Shades {
  double first_hue, last_hue, darkest, lightest, dullest, most_vivid;
};

/// By category: blues and violets, reds, oranges, yellows, greens. Red-green blindness tells greens from the
/// reds of waiting only by their lightness, so they are light.
constexpr std::array<Shades, kCategoryCount> kShades = {{
    {200, 315, 0.44, 0.90, 0.05, 0.15},
    {12, 36, 0.54, 0.70, 0.15, 0.22},
    {42, 62, 0.62, 0.76, 0.11, 0.18},
    {88, 104, 0.76, 0.90, 0.11, 0.17},
    {128, 168, 0.66, 0.92, 0.07, 0.17},
}};

std::uint32_t srgb_of(double lightness, double chroma, double hue_degrees) {
  const double a = chroma * std::cos(hue_degrees * std::numbers::pi / 180);
  const double b = chroma * std::sin(hue_degrees * std::numbers::pi / 180);
  const double l = std::pow(lightness + 0.3963377774 * a + 0.2158037573 * b, 3);
  const double m = std::pow(lightness - 0.1055613458 * a - 0.0638541728 * b, 3);
  const double s = std::pow(lightness - 0.0894841775 * a - 1.2914855480 * b, 3);
  const auto channel = [](double linear) {
    linear = std::clamp(linear, 0.0, 1.0);
    const double encoded = linear < 0.0031308 ? 12.92 * linear : 1.055 * std::pow(linear, 1 / 2.4) - 0.055;
    return static_cast<std::uint32_t>(std::lround(255 * encoded));
  };
  return channel(4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s) << 16 |
         channel(-1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s) << 8 |
         channel(-0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s);
}

RE2::Options rule_options() {
  RE2::Options options(RE2::Quiet);
  options.set_dot_nl(true);
  options.set_max_mem(64 << 20);
  return options;
}

}  // namespace

std::string_view category_name(Category category) {
  return kCategoryNames.at(static_cast<std::size_t>(category));
}

struct CategoryRules::Compiled {
  RE2::Set expressions{rule_options(), RE2::ANCHOR_BOTH};
  std::vector<Category> categories;
};

CategoryRules::CategoryRules(std::string_view user_rules)
    : text_(std::string(user_rules.substr(user_rules.starts_with("\xef\xbb\xbf") ? 3 : 0))
                .append(kBuiltInRules)),
      compiled_(std::make_unique<Compiled>()) {
  std::istringstream lines(text_);
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    std::istringstream words(line.substr(0, line.find_last_not_of(" \t\r") + 1));
    std::string name;
    std::string expression;
    if (!(words >> name) || name.starts_with('#')) continue;
    std::getline(words >> std::ws, expression);
    const auto* known =
        std::ranges::find(kCategoryNames, name == "synchronization" ? "synchronisation" : name);
    if (known == kCategoryNames.end() || expression.empty()) {
      fail(ErrorCode::bad_request,
           "line {} of the category rules must be compute, communication, synchronisation, io or gpu, "
           "and then a regular expression",
           number);
    }
    if (std::string problem; compiled_->expressions.Add(expression, &problem) < 0) {
      fail(ErrorCode::bad_request, "line {} of the category rules has a bad regular expression: {}", number,
           problem);
    }
    compiled_->categories.push_back(static_cast<Category>(known - kCategoryNames.begin()));
  }
  if (!compiled_->expressions.Compile())
    fail(ErrorCode::limit, "the category rules are too complex; use fewer");
}

CategoryRules::~CategoryRules() = default;

std::optional<Category> CategoryRules::match(std::string_view function) const {
  std::vector<int> rules;
  if (!compiled_->expressions.Match({function.data(), function.size()}, &rules)) return std::nullopt;
  return compiled_->categories[std::ranges::min(rules)];
}

std::uint32_t function_color(std::string_view name, Category category) {
  const Shades& shades = kShades.at(static_cast<std::size_t>(category));
  const std::uint64_t hash = XXH3_64bits(name.data(), name.size());
  const auto pick = [&](int shift, double low, double high) {
    return std::lerp(low, high, static_cast<double>(hash >> shift & 0xffff) / 0xffff);
  };
  return srgb_of(pick(16, shades.darkest, shades.lightest), pick(32, shades.dullest, shades.most_vivid),
                 pick(0, shades.first_hue, shades.last_hue));
}

}  // namespace rankscope
