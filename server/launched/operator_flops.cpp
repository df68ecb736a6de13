#include "server/launched/operator_flops.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <functional>
#include <numeric>
#include <vector>

namespace rankscope {
namespace {

/// Doubles hold every size exactly, and their products cannot overflow.
using Sizes = std::vector<double>;

constexpr std::size_t kUsualAxes = 4;

double product_of(const Sizes& sizes, std::ptrdiff_t first = 0) {
  return std::accumulate(sizes.begin() + first, sizes.end(), 1.0, std::multiplies());
}

/// The arguments of one call, by their places, as PyTorch's profiler records them. What it lacks is empty.
///
/// A trace has millions of such calls, and a JSON parser would take a third of the profile's time on them.
/// These lists hold only numbers and plain words, so brackets and commas are enough to find an element.
class Arguments {
 public:
  explicit Arguments(std::string_view attributes) : json_(attributes), shapes_(list("Input Dims\"")) {}

  Sizes shape(unsigned place) const {
    const std::string_view text = element(shapes_, place);
    const auto is_odd = [](char letter) {
      return letter == '-' || letter == '.' || letter == '"' || letter > ']';
    };
    return std::ranges::any_of(text, is_odd) ? Sizes() : numbers_in(text);
  }
  /// Of an argument that is no tensor, as Python prints it: "[2, 2]", or "[True, False]" for 1 and 0.
  Sizes values(unsigned place) const { return numbers_in(element(list("Concrete Inputs\""), place)); }
  std::string_view type(unsigned place) const {
    const std::string_view text = element(list("Input type\""), place);
    const std::size_t first = text.find('"');
    return first == std::string_view::npos ? "" : text.substr(first + 1, text.rfind('"') - first - 1);
  }

 private:
  /// From just inside its bracket to the end of the attributes.
  std::string_view list(std::string_view key) const {
    const std::size_t at = json_.find(key);
    if (at == std::string_view::npos) return {};
    const std::size_t bracket = json_.find_first_not_of(": \t\r\n", at + key.size());
    return bracket != std::string_view::npos && json_[bracket] == '[' ? json_.substr(bracket + 1) : "";
  }

  static std::string_view element(std::string_view list, unsigned place) {
    std::size_t begin = 0;
    int depth = 0;
    for (std::size_t at = 0; at < list.size(); ++at) {
      depth += list[at] == '[' ? 1 : list[at] == ']' ? -1 : 0;
      if (depth > 0 || (depth == 0 && list[at] != ',')) continue;
      if (place-- == 0) return list.substr(begin, at - begin);
      if (depth < 0) break;
      begin = at + 1;
    }
    return {};
  }

  static Sizes numbers_in(std::string_view text) {
    Sizes numbers;
    numbers.reserve(kUsualAxes);
    const char* const last = text.data() + text.size();
    for (const char* at = text.data(); at != last;) {
      std::uint64_t number = 0;
      const auto [end, fault] = std::from_chars(at, last, number);
      if (fault == std::errc::result_out_of_range) return {};
      if (end != at || *at == 'T' || *at == 'F')
        numbers.push_back(*at == 'T' ? 1 : static_cast<double>(number));
      at = std::max(end, at + 1);
    }
    return numbers;
  }

  std::string_view json_;
  std::string_view shapes_;
};

}  // namespace

/// The numbers are places among its arguments.
struct KnownOperator {
  static constexpr unsigned kLacking = 99;

  std::string_view name;
  double (*multiplications)(const KnownOperator& known, const Arguments& arguments);
  unsigned input = 0;
  unsigned weight = 1;
  unsigned stride = kLacking;
  unsigned padding = kLacking;
  unsigned dilation = kLacking;
  unsigned transposed = kLacking;
};

namespace {

/// [..., m, k] by [..., k, n].
double matrix_product(const KnownOperator& known, const Arguments& arguments) {
  const Sizes left = arguments.shape(known.input);
  const Sizes right = arguments.shape(known.weight);
  if (left.size() < 2 || left.size() != right.size() || left.back() != right[right.size() - 2]) return 0;
  return product_of(left) * right.back();
}

/// [..., k] by the transpose of [n, k].
double linear_layer(const KnownOperator& known, const Arguments& arguments) {
  const Sizes input = arguments.shape(known.input);
  const Sizes weight = arguments.shape(known.weight);
  return input.empty() || weight.size() != 2 || input.back() != weight[1] ? 0 : product_of(input) * weight[0];
}

/// Every weight is used once at each place of `image`, which is [batch, channels, ...].
double weights_at_places(const Sizes& image, const Sizes& weight) {
  if (image.size() < 3 || image.size() != weight.size()) return 0;
  return image[0] * product_of(image, 2) * product_of(weight);
}

/// The places are those of the output, whose shape is not recorded; of the input, if it is transposed.
double convolution(const KnownOperator& known, const Arguments& arguments) {
  Sizes image = arguments.shape(known.input);
  const Sizes weight = arguments.shape(known.weight);
  if (image.size() != weight.size()) return 0;
  if (known.transposed != KnownOperator::kLacking) {
    const Sizes transposed = arguments.values(known.transposed);
    if (transposed.empty()) return 0;
    if (transposed[0] != 0) return weights_at_places(image, weight);
  }
  const Sizes stride = arguments.values(known.stride);
  const Sizes padding = arguments.values(known.padding);
  const Sizes dilation = arguments.values(known.dilation);
  if (stride.empty() || padding.empty() || dilation.empty()) return 0;
  for (std::size_t axis = 2; axis < image.size(); ++axis) {
    // One value stands for all axes.
    const auto along = [&](const Sizes& values) { return values[std::min(axis - 2, values.size() - 1)]; };
    const double room = image[axis] + 2 * along(padding) - along(dilation) * (weight[axis] - 1) - 1;
    if (room < 0 || along(stride) == 0) return 0;
    image[axis] = std::floor(room / along(stride)) + 1;
  }
  return weights_at_places(image, weight);
}

/// The gradients of the input and of the weight, where they are asked for, each cost what the convolution
/// did.
double convolution_gradients(const KnownOperator& known, const Arguments& arguments) {
  constexpr unsigned kOutputGradient = 0;
  constexpr unsigned kOutputMask = 10;
  const Sizes transposed = arguments.values(known.transposed);
  const Sizes wanted = arguments.values(kOutputMask);
  if (transposed.empty() || wanted.size() != 3) return 0;
  const Sizes image = arguments.shape(transposed[0] != 0 ? known.input : kOutputGradient);
  return (wanted[0] + wanted[1]) * weights_at_places(image, arguments.shape(known.weight));
}

// The places are those of aten/src/ATen/native/native_functions.yaml.
constexpr KnownOperator kKnownOperators[] = {
    {"aten::mm", matrix_product},
    {"aten::bmm", matrix_product},
    {"aten::_scaled_mm", matrix_product},
    {"aten::addmm", matrix_product, 1, 2},
    {"aten::addmm_", matrix_product, 1, 2},
    {"aten::_addmm_activation", matrix_product, 1, 2},
    {"aten::baddbmm", matrix_product, 1, 2},
    {"aten::linear", linear_layer},
    // Input, weight, stride, padding, dilation, transposed.
    {"aten::convolution", convolution, 0, 1, 3, 4, 5, 6},
    {"aten::_convolution", convolution, 0, 1, 3, 4, 5, 6},
    {"aten::cudnn_convolution", convolution, 0, 1, 3, 2, 4},
    {"aten::miopen_convolution", convolution, 0, 1, 4, 3, 5},
    {"aten::miopen_depthwise_convolution", convolution, 0, 1, 4, 3, 5},
    {"aten::_conv_depthwise2d", convolution, 0, 1, 4, 5, 6},
    {"aten::convolution_backward", convolution_gradients, 1, 2, 4, 5, 6, 7},
};

}  // namespace

const KnownOperator* operator_named(std::string_view name) {
  const KnownOperator* found = std::ranges::find(kKnownOperators, name, &KnownOperator::name);
  return found == std::end(kKnownOperators) ? nullptr : found;
}

Flops flops_of(const KnownOperator& known, std::string_view attributes) {
  constexpr double kAbsurd = 0x1p80;
  const Arguments arguments(attributes);
  const double multiplications = known.multiplications(known, arguments);
  if (!(multiplications > 0 && multiplications < kAbsurd)) return 0;
  const std::string_view type = arguments.type(known.input);
  if (type.empty()) return 0;
  return static_cast<Flops>(multiplications) * (type.find("complex") == std::string_view::npos ? 2 : 8);
}

}  // namespace rankscope
