#include "server/synth/training.h"

#include "server/synth/noise.h"

namespace rankscope::synth {
namespace {

constexpr int kLayers = 4;
constexpr std::uint64_t kIdsPerStep = 1000;
/// Workers have prepared the batch meanwhile. Where they fall behind, the wait is a share of their time for
/// one.
constexpr Time kFetchLength = 100'000;
constexpr Time kLoadLength = 12'000'000;
constexpr Time kCopyLength = 200'000;
constexpr Time kAllReduceLength = 500'000;
constexpr Time kForwardLength = 1'600'000;
constexpr Time kGeluLength = 250'000;
constexpr Time kBackwardLength = 1'700'000;
constexpr Time kLayersLength = kLayers * (kForwardLength + kGeluLength + 2 * kBackwardLength);
/// Short kernels take this share of the usual length: under 10 us, where the host needs 50 us to launch one.
constexpr double kShortKernels = 0.005;
/// What Python does with a value that it has read back, before it launches the next layer.
constexpr Time kAfterReadBack = 600'000;
/// From the end of the all-reduce to the next step. The optimizer fits in it.
constexpr Time kNextStepAfter = 450'000;

constexpr std::string_view kLoadBatch = "load_batch";
constexpr std::string_view kAugmentBatch = "augment_batch";
constexpr std::string_view kReadBack = "aten::item";
constexpr std::string_view kCopy = "Memcpy HtoD (Pinned -> Device)";
constexpr std::string_view kForwardGemm = "ampere_sgemm_128x64_tn";
constexpr std::string_view kBackwardGemm = "ampere_sgemm_128x128_nn";
constexpr std::string_view kGelu =
    "void at::native::vectorized_elementwise_kernel<4, "
    "at::native::GeluCUDAKernelImpl(at::TensorIteratorBase&, "
    "at::native::GeluType), at::detail::Array<char*, 2> >(int, at::detail::Array<char*, 2>)";
constexpr std::string_view kEmbeddingGradient =
    "void at::native::(anonymous namespace)::embedding_backward_feature_kernel<float, float, long>(long "
    "const*, "
    "float const*, float*, int, long, int)";
constexpr std::string_view kAdam =
    "void at::native::(anonymous "
    "namespace)::multi_tensor_apply_kernel<at::native::FusedAdamMathFunctor<float, 4> >";
constexpr std::string_view kAllReduce =
    "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevComm*, unsigned long, ncclWork*)";

/// One rank in one step. The host runs ahead of its GPU, and waits for it at the end.
class TrainingRank {
 public:
  using Kind = Operation::Kind;

  TrainingRank(const Program& program, const Options& options, std::uint32_t rank, const Segment& segment,
               std::vector<Operation>& operations)
      : program_(program),
        options_(options),
        rank_(rank),
        segment_(segment),
        noise_(options.seed, rank, segment.index, Stream::work),
        now_(segment.index == 0 ? 0 : segment.start + kNextStepAfter),
        last_id_(segment.index * kIdsPerStep),
        operations_(operations) {
    operations_.clear();
  }

  /// It arrives when its all-reduce starts on its GPU.
  Arrival run() {
    open_at(Kind::step, "ProfilerStep#", now_);
    prepare(kLoadBatch, kFetchLength);
    prepare(kAugmentBatch, kFetchLength);
    call("aten::to", [&] { launch_within("aten::copy_", Kind::copy, kCopy, kCopyLength, added_to(kCopy)); });
    forward();
    backward();
    const Arrival arrival{.time = all_reduce(), .between_kernels = between_kernels_};
    call("autograd::engine::evaluate_function: EmbeddingBackward0",
         [&] { launch_within("aten::embedding_dense_backward", Kind::kernel, kEmbeddingGradient, 100'000); });
    gpu_free_ = std::max(gpu_free_, segment_.release + kReleaseSpread);
    open(Kind::annotation, "Optimizer.step#Adam.step");
    launch_within("aten::_fused_adam_", Kind::kernel, kAdam, 200'000);
    close();
    synchronise();
    close();
    return arrival;
  }

 private:
  static constexpr Time kReleaseSpread = 3'000;

  bool has(FaultKind fault) const { return options_.has_fault(fault, rank_); }

  Time added_to(std::string_view name) const {
    Time added = 0;
    for (const Fault& fault : options_.faults) {
      if (has(fault.kind) && program_.faulty_function(fault.kind) == name)
        added += program_.delay(fault.kind, segment_.index);
    }
    return added;
  }

  void synchronise() {
    open(Kind::runtime, "cudaStreamSynchronize");
    now_ = std::max(now_, gpu_free_);
    close();
  }

  void launch_layer(std::string_view caller, std::string_view name, Time usual) {
    const double factor = (has(FaultKind::slow_gpu) ? 1 + options_.slowdown : 1) *
                          (has(FaultKind::short_kernels) ? kShortKernels : 1);
    const Time idle_since = gpu_free_;
    between_kernels_ +=
        launch_within(caller, Kind::kernel, name, static_cast<Time>(static_cast<double>(usual) * factor)) -
        idle_since;
  }

  void read_back() {
    if (!has(FaultKind::host_sync)) return;
    call(kReadBack, [&] { synchronise(); });
    now_ += noise_.around(kAfterReadBack, options_.noise);
  }

  void prepare(std::string_view name, Time usual) {
    open(Kind::annotation, name);
    now_ += noise_.around(usual, options_.noise) + added_to(name);
    close();
  }

  void forward() {
    open(Kind::annotation, "DistributedDataParallel.forward");
    for (int layer = 0; layer < kLayers; ++layer) {
      call("aten::linear", [&] { launch_layer("aten::addmm", kForwardGemm, kForwardLength); });
      launch_layer("aten::gelu", kGelu, kGeluLength);
      read_back();
    }
    close();
  }

  void backward() {
    for (int layer = 0; layer < kLayers; ++layer) {
      if (layer > 0) read_back();
      call("autograd::engine::evaluate_function: AddmmBackward0", [&] {
        launch_layer("aten::mm", kBackwardGemm, kBackwardLength);
        launch_layer("aten::mm", kBackwardGemm, kBackwardLength);
      });
    }
  }

  /// It runs on a stream of its own, once the gradients are there.
  Time all_reduce() {
    open(Kind::collective_operator, "record_param_comms");
    open(Kind::annotation, "nccl:all_reduce");
    const Time begin = launch("cudaLaunchKernelExC");
    add_gpu_work(Kind::nccl_kernel, kAllReduce,
                 {begin, segment_.release + noise_.between(0, kReleaseSpread)});
    close();
    close();
    return begin;
  }

  template <class Body>
  void call(std::string_view name, const Body& body) {
    open(Kind::torch_operator, name);
    body();
    close();
  }

  /// Returns when the work starts.
  Time launch_within(std::string_view caller, Kind kind, std::string_view name, Time usual, Time added = 0) {
    open(Kind::torch_operator, caller);
    const Time begin = launch(kind == Kind::copy ? "cudaMemcpyAsync" : "cudaLaunchKernel");
    gpu_free_ = begin + noise_.around(usual, options_.noise) + added;
    add_gpu_work(kind, name, {begin, gpu_free_});
    close();
    return begin;
  }

  /// Returns when the work can start.
  Time launch(std::string_view name) {
    open(Kind::runtime, name);
    operations_.back().correlation = ++last_id_;
    close();
    return std::max(now_, gpu_free_) + noise_.between(1'000, 2'500);
  }

  void add_gpu_work(Kind kind, std::string_view name, Interval time) {
    operations_.push_back(
        {kind, name, time, 0, operations_.back().external_id, operations_.back().correlation});
  }

  void open(Kind kind, std::string_view name) { open_at(kind, name, now_ + noise_.between(4'000, 30'000)); }

  void open_at(Kind kind, std::string_view name, Time time) {
    now_ = time;
    const std::uint64_t id = kind == Kind::runtime ? operations_[open_.back()].external_id : ++last_id_;
    open_.push_back(operations_.size());
    operations_.push_back({kind, name, {now_, now_}, 0, id});
  }

  void close() {
    operations_[open_.back()].time.end = now_ += noise_.between(3'000, 12'000);
    open_.pop_back();
  }

  const Program& program_;
  const Options& options_;
  std::uint32_t rank_;
  Segment segment_;
  Noise noise_;
  Time now_;
  Time gpu_free_ = 0;
  Time between_kernels_ = 0;
  std::uint64_t last_id_;
  std::vector<std::size_t> open_;
  std::vector<Operation>& operations_;
};

void add_up_callees(std::vector<Operation>& operations) {
  std::vector<Operation*> callers;
  for (Operation& operation : operations) {
    if (operation.is_on_gpu()) continue;
    while (!callers.empty() && callers.back()->time.end <= operation.time.begin) callers.pop_back();
    if (!callers.empty()) callers.back()->in_callees += operation.time.length();
    callers.push_back(&operation);
  }
}

}  // namespace

std::span<const Operation> Training::operations(std::uint32_t rank, const Segment& step) {
  TrainingRank(*this, options_, rank, step, operations_).run();
  for (Operation& operation : operations_) {
    operation.time = {options_.clock_of(rank, operation.time.begin),
                      options_.clock_of(rank, operation.time.end)};
  }
  add_up_callees(operations_);
  return operations_;
}

Arrival Training::arrival(std::uint32_t rank, const Segment& step) {
  return TrainingRank(*this, options_, rank, step, operations_).run();
}

Time Training::meeting_length(std::uint64_t step) const {
  constexpr FaultKind kFault = FaultKind::exposed_all_reduce;
  return kAllReduceLength + (options_.has_fault(kFault, 0) ? delay(kFault, step) : 0);
}

Time Training::delay(FaultKind fault, std::uint64_t step) const {
  switch (fault) {
    case FaultKind::straggler:
    case FaultKind::slow_loader:
    case FaultKind::exposed_copy:
    case FaultKind::exposed_all_reduce:
      return static_cast<Time>(kLoadLength * options_.slowdown);
    case FaultKind::slow_step:
      return step == options_.slow_step ? 200'000'000 : 0;
    case FaultKind::slow_gpu:
      return static_cast<Time>(kLayersLength * options_.slowdown);
    case FaultKind::short_kernels:
      return static_cast<Time>(kLayersLength * (kShortKernels - 1));
    case FaultKind::host_sync:
      return (2 * kLayers - 1) * kAfterReadBack;
    default:
      return 0;
  }
}

std::string_view Training::faulty_function(FaultKind fault) const {
  switch (fault) {
    case FaultKind::straggler:
    case FaultKind::slow_loader:
      return kLoadBatch;
    case FaultKind::slow_step:
      return kAugmentBatch;
    case FaultKind::slow_gpu:
      return kBackwardGemm;
    case FaultKind::host_sync:
      return kReadBack;
    case FaultKind::exposed_copy:
      return kCopy;
    case FaultKind::exposed_all_reduce:
      return kAllReduce;
    default:
      return {};
  }
}

}  // namespace rankscope::synth
