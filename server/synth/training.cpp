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
/// From the end of the all-reduce to the next step. The optimizer fits in it.
constexpr Time kNextStepAfter = 450'000;

constexpr std::string_view kLoadBatch = "load_batch";
constexpr std::string_view kAugmentBatch = "augment_batch";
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

  /// Returns when the rank's all-reduce starts on its GPU.
  Time run() {
    open_at(Kind::step, "ProfilerStep#", now_);
    prepare(kLoadBatch, kFetchLength);
    prepare(kAugmentBatch, kFetchLength);
    call("aten::to",
         [&] { launch_within("aten::copy_", Kind::copy, "Memcpy HtoD (Pinned -> Device)", 200'000); });
    forward();
    backward();
    const Time arrival = all_reduce();
    call("autograd::engine::evaluate_function: EmbeddingBackward0",
         [&] { launch_within("aten::embedding_dense_backward", Kind::kernel, kEmbeddingGradient, 100'000); });
    gpu_free_ = std::max(gpu_free_, segment_.release + kReleaseSpread);
    open(Kind::annotation, "Optimizer.step#Adam.step");
    launch_within("aten::_fused_adam_", Kind::kernel, kAdam, 200'000);
    close();
    open(Kind::runtime, "cudaStreamSynchronize");
    now_ = std::max(now_, gpu_free_);
    close();
    close();
    return arrival;
  }

 private:
  static constexpr Time kReleaseSpread = 3'000;

  void prepare(std::string_view name, Time usual) {
    open(Kind::annotation, name);
    now_ += noise_.around(usual, options_.noise);
    for (const Fault& fault : options_.faults) {
      if (fault.rank == rank_ && program_.faulty_function(fault.kind) == name) {
        now_ += program_.delay(fault.kind, segment_.index);
      }
    }
    close();
  }

  void forward() {
    open(Kind::annotation, "DistributedDataParallel.forward");
    for (int layer = 0; layer < kLayers; ++layer) {
      call("aten::linear", [&] { launch_within("aten::addmm", Kind::kernel, kForwardGemm, 1'600'000); });
      launch_within("aten::gelu", Kind::kernel, kGelu, 250'000);
    }
    close();
  }

  void backward() {
    for (int layer = 0; layer < kLayers; ++layer) {
      call("autograd::engine::evaluate_function: AddmmBackward0", [&] {
        launch_within("aten::mm", Kind::kernel, kBackwardGemm, 1'700'000);
        launch_within("aten::mm", Kind::kernel, kBackwardGemm, 1'700'000);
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

  void launch_within(std::string_view caller, Kind kind, std::string_view name, Time usual) {
    open(Kind::torch_operator, caller);
    const Time begin = launch(kind == Kind::copy ? "cudaMemcpyAsync" : "cudaLaunchKernel");
    gpu_free_ = begin + noise_.around(usual, options_.noise);
    add_gpu_work(kind, name, {begin, gpu_free_});
    close();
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
  return {TrainingRank(*this, options_, rank, step, operations_).run()};
}

Time Training::delay(FaultKind fault, std::uint64_t step) const {
  if (fault == FaultKind::straggler) return static_cast<Time>(kLoadLength * options_.slowdown);
  return fault == FaultKind::slow_step && step == options_.slow_step ? 200'000'000 : 0;
}

std::string_view Training::faulty_function(FaultKind fault) const {
  return fault == FaultKind::straggler ? kLoadBatch : kAugmentBatch;
}

}  // namespace rankscope::synth
