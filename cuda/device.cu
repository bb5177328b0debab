#include "device.cuh"

extern "C" {
#include "base/watchdog.h"
#include "physics/arithmetic.h"
}

#include <atomic>
#include <stdio.h>

#ifdef NBODY_NCCL
#include <nccl.h>
#endif

/* Kernels keep this much for their static shared memory. */
constexpr size_t STATIC_SHARED_BYTES = 12288;

constexpr size_t UPLOAD_ROOM = 4 << 20;
constexpr size_t SMALL_DOWNLOAD = 16 << 10;

/* The kernels use __match_any_sync. CUDA 13 builds from 7.5 on. */
constexpr int LEAST_CAPABILITY = 70;

void cuda_check(const Gpu *gpu, cudaError_t error, const char *call) {
    if (error != cudaSuccess)
        fail(gpu->comm, STATUS_FAILED,
             "%.*s failed: %s; check the GPU with nvidia-smi, or run with --device cpu",
             int(strcspn(call, "(")), call, cudaGetErrorString(error));
}

static void *allocate(Device *device, size_t bytes) {
    Gpu *gpu = static_cast<Gpu *>(device);
    void *memory = nullptr;
    cudaError_t error = cudaMalloc(&memory, bytes);
    if (error == cudaErrorMemoryAllocation)
        fail(gpu->comm, STATUS_FAILED,
             "out of GPU memory: could not get %.1f MB on top of %.1f MB; use more GPUs or fewer "
             "particles, or end other programs on this one",
             double(bytes) / 1e6, double(gpu->bytes) / 1e6);
    cuda_check(gpu, error, "cudaMalloc");
    return memory;
}

static void release(Device *device, void *memory) {
    Gpu *gpu = static_cast<Gpu *>(device);
    /* cudaFree would wait too, but without noticing a failed transport. */
    gpu_wait(gpu);
    CUDA_CHECK(gpu, cudaFree(memory));
}

void gpu_reserve_pinned(Gpu *gpu, void **memory, size_t *room, size_t bytes) {
    if (bytes <= *room)
        return;
    gpu_wait(gpu);
    CUDA_CHECK(gpu, cudaFreeHost(*memory));
    *room = bytes + bytes / 4 + 4096;
    cudaError_t error = cudaMallocHost(memory, *room);
    if (error == cudaErrorMemoryAllocation)
        fail(gpu->comm, STATUS_FAILED,
             "out of host memory: could not pin %.1f MB; ask the scheduler for more memory",
             double(*room) / 1e6);
    cuda_check(gpu, error, "cudaMallocHost");
}

/* True if the stream is idle. */
static bool poll(Gpu *gpu) {
    if (gpu->check_transport)
        gpu->check_transport(gpu->transport);
    cudaError_t state = cudaStreamQuery(gpu->stream);
    if (state != cudaErrorNotReady)
        cuda_check(gpu, state, "a GPU kernel");
    watchdog_note(gpu->comm, state == cudaSuccess ? ACTIVITY_WORKING : ACTIVITY_AWAITING_GPU);
    return state == cudaSuccess;
}

/* With other ranks, a wait must keep MPI and NCCL's proxy thread going. */
void gpu_wait(Gpu *gpu) {
    if (gpu->comm->ranks == 1 && !gpu->check_transport)
        AWAITING(gpu->comm, ACTIVITY_AWAITING_GPU,
                 cuda_check(gpu, cudaStreamSynchronize(gpu->stream), "a GPU kernel"));
    else
        while (!poll(gpu))
            comm_idle(gpu->comm);
    gpu->upload_bytes = 0;
}

/* CUDA does not say when it is done with pageable memory, so the bytes wait in our own. */
static void upload(Device *device, void *to, const void *host, size_t bytes) {
    Gpu *gpu = static_cast<Gpu *>(device);
    for (size_t done = 0; done < bytes; done += UPLOAD_ROOM) {
        size_t piece = std::min(bytes - done, UPLOAD_ROOM);
        if (gpu->upload_bytes + piece > UPLOAD_ROOM)
            gpu_wait(gpu);
        char *pinned = gpu->uploads + gpu->upload_bytes;
        gpu->upload_bytes += (piece + 255) / 256 * 256;
        memcpy(pinned, static_cast<const char *>(host) + done, piece);
        CUDA_CHECK(gpu, cudaMemcpyAsync(static_cast<char *>(to) + done, pinned, piece,
                                        cudaMemcpyHostToDevice, gpu->stream));
    }
}

/* A kernel writes a few bytes to the host sooner than a copy engine does, and says when it is done
 * with no call into the driver. */
static __global__ void post_words(const unsigned *from, int count, unsigned *to,
                                  volatile uint64_t *done, uint64_t serial) {
    await_previous_kernel();
    for (int k = int(threadIdx.x); k < count; k += BLOCK)
        to[k] = from[k];
    __threadfence_system();
    __syncthreads();
    if (threadIdx.x == 0)
        *done = serial;
}

static void start_download(Device *device, void *host, const void *from, size_t bytes) {
    Gpu *gpu = static_cast<Gpu *>(device);
    auto &download = gpu->download;
    gpu_reserve_pinned(gpu, &download.pinned, &download.room, std::max(bytes, SMALL_DOWNLOAD));
    download.host = host;
    download.bytes = bytes;
    bool small = bytes <= SMALL_DOWNLOAD && (bytes | uintptr_t(from)) % sizeof(unsigned) == 0;
    if (!small)
        CUDA_CHECK(gpu, cudaMemcpyAsync(download.pinned, from, bytes, cudaMemcpyDeviceToHost,
                                        gpu->stream));
    launch_kernel(gpu, gpu->stream, small, reinterpret_cast<const void *>(post_words), 1, BLOCK, 0,
                  from, small ? int(bytes / sizeof(unsigned)) : 0, download.pinned, download.done,
                  ++download.serial);
}

static void finish_download(Device *device) {
    Gpu *gpu = static_cast<Gpu *>(device);
    watchdog_note(gpu->comm, ACTIVITY_AWAITING_GPU);
    while (*gpu->download.done != gpu->download.serial)
        gpu->idle(gpu);
    watchdog_note(gpu->comm, ACTIVITY_WORKING);
    std::atomic_thread_fence(std::memory_order_acquire);
    if (gpu->download.bytes > 0)
        memcpy(gpu->download.host, gpu->download.pinned, gpu->download.bytes);
}

static void zero(Device *device, void *memory, size_t bytes) {
    Gpu *gpu = static_cast<Gpu *>(device);
    CUDA_CHECK(gpu, cudaMemsetAsync(memory, 0, bytes, gpu->stream));
}

static void copy(Device *device, void *to, const void *from, size_t bytes) {
    Gpu *gpu = static_cast<Gpu *>(device);
    CUDA_CHECK(gpu, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, gpu->stream));
}

static void run(Device *device, Loop loop, const void *arguments, int items) {
    /* Small blocks spread a short loop's loads over more multiprocessors. */
    constexpr int FEW_ITEMS = 8192;
    const int threads = items <= FEW_ITEMS ? WARP : BLOCK;
    Gpu *gpu = static_cast<Gpu *>(device);
    launch_kernel(gpu, gpu->stream, true, reinterpret_cast<const void *>(loop),
                  (int64_t(items) + threads - 1) / threads, threads, 0,
                  *static_cast<const char *>(arguments), items);
}

static void idle(Device *device) {
    constexpr unsigned TURNS_PER_POLL = 1 << 16;
    Gpu *gpu = static_cast<Gpu *>(device);
    comm_idle(gpu->comm);
    if (++gpu->idle_turns % TURNS_PER_POLL == 0)
        poll(gpu);
}

static void stamp(Device *device, int slot) {
    Gpu *gpu = static_cast<Gpu *>(device);
    CUDA_CHECK(
        gpu, cudaEventRecord(gpu->stamps[slot], gpu->overlapping ? gpu->background : gpu->stream));
}

static double seconds_between(Device *device, int earlier_slot, int later_slot) {
    Gpu *gpu = static_cast<Gpu *>(device);
    cudaEvent_t earlier = gpu->stamps[earlier_slot], later = gpu->stamps[later_slot];
    while (cudaEventQuery(earlier) == cudaErrorNotReady ||
           cudaEventQuery(later) == cudaErrorNotReady)
        gpu_wait(gpu);
    float milliseconds = 0;
    CUDA_CHECK(gpu, cudaEventElapsedTime(&milliseconds, earlier, later));
    return 1e-3 * milliseconds;
}

static void trace(const char *name) {
    name ? nvtxRangePushA(name) : nvtxRangePop();
}

/* One thread for each float mantissa. */
static __global__ void check_arithmetic(double one, double also_one, int *flaw) {
    float value = float_from_bits(float_to_bits(float(one)) + item_index());
    if (float_reciprocal(value) != __frcp_rn(value))
        atomicMax(flaw, ARITHMETIC_APPROXIMATES);
    if (item_index() == 0)
        atomicMax(flaw, arithmetic_check(one, also_one));
}

static GpuInfo unusable(GpuInfo info, GpuState state, const char *reason) {
    info.state = state;
    snprintf(info.reason, sizeof info.reason, "%.60s%s%.190s", info.name, *info.name ? ": " : "",
             reason);
    return info;
}

GpuInfo gpu_identify(int index) {
    GpuInfo info = {};
    int driver = 0;
    int count = 0;
    if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0)
        return unusable(info, GPU_ABSENT, "no NVIDIA driver");
    cudaError_t error = cudaGetDeviceCount(&count);
    if (error == cudaErrorStubLibrary)
        return unusable(info, GPU_ABSENT, "no NVIDIA driver");
    snprintf(info.driver, sizeof info.driver, "%d.%d", driver / 1000, driver % 1000 / 10);
    if (error == cudaErrorNoDevice || (error == cudaSuccess && count == 0))
        return unusable(info, GPU_ABSENT, "no GPU is visible");
    if (error == cudaErrorInsufficientDriver) {
        char reason[NAME_SIZE];
        snprintf(reason, sizeof reason,
                 "the driver is too old: it serves CUDA %.10s, and this build needs one for %d.0 "
                 "or later (update it, or rebuild with an older CUDA, 11.8 at least)",
                 info.driver, CUDART_VERSION / 1000);
        return unusable(info, GPU_UNUSABLE, reason);
    }

    cudaDeviceProp properties = {};
    if (error == cudaSuccess)
        error = cudaGetDeviceProperties(&properties, index % count);
    info.visible = count;
    if (error != cudaSuccess)
        return unusable(info, GPU_UNUSABLE, cudaGetErrorString(error));
    snprintf(info.name, sizeof info.name, "%s", properties.name);
    memcpy(info.uuid, properties.uuid.bytes, sizeof info.uuid);
    info.memory_bytes = double(properties.totalGlobalMem);
    info.capability = 10 * properties.major + properties.minor;
    info.bus =
        int64_t(properties.pciDomainID) << 16 | properties.pciBusID << 8 | properties.pciDeviceID;
    if (info.capability < LEAST_CAPABILITY)
        return unusable(info, GPU_UNUSABLE,
                        "it is older than Volta, and only a newer card would help");
    info.state = GPU_READY;
    return info;
}

GpuInfo gpu_probe(int index) {
    GpuInfo info = gpu_identify(index);
    if (info.state != GPU_READY)
        return info;
    cudaError_t error = cudaSetDevice(index % info.visible);
    cudaFuncAttributes attributes;
    if (error == cudaSuccess)
        error = cudaFuncGetAttributes(&attributes, check_arithmetic);
    if (error == cudaSuccess)
        return info;
    /* Or the error would be taken for that of the next launch, on another GPU. */
    (void)cudaGetLastError();
    bool old_driver = error == cudaErrorUnsupportedPtxVersion;
    if (error != cudaErrorNoKernelImageForDevice && error != cudaErrorInvalidDeviceFunction &&
        !old_driver)
        return unusable(info, GPU_UNUSABLE, cudaGetErrorString(error));
    char reason[NAME_SIZE];
    snprintf(reason, sizeof reason,
             "this build has no code for it%s (rebuild with -DCMAKE_CUDA_ARCHITECTURES=%d%s)",
             old_driver ? " that this driver can compile" : "", info.capability,
             old_driver             ? ", or update the driver"
             : info.capability < 75 ? " and CUDA 12; it is too old for 13"
                                    : "");
    return unusable(info, GPU_UNUSABLE, reason);
}

void gpu_describe_libraries(char cuda[NAME_SIZE], char nccl[NAME_SIZE]) {
    snprintf(cuda, NAME_SIZE, "%d.%d", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
    *nccl = '\0';
#ifdef NBODY_NCCL
    int version = 0;
    if (ncclGetVersion(&version) == ncclSuccess)
        snprintf(nccl, NAME_SIZE, "%d.%d.%d", version / 10000, version / 100 % 100, version % 100);
#endif
}

static void require_sound_arithmetic(Gpu *gpu) {
    int *found = nullptr;
    int flaw = 0;
    DEVICE_ZERO(gpu, found, 1);
    launch_each(gpu, 1 << 23, check_arithmetic, 1.0, 1.0, found);
    DEVICE_DOWNLOAD(gpu, &flaw, found, 1);
    device_release_arrays(gpu);
    if (flaw != ARITHMETIC_SOUND)
        fail(gpu->comm, STATUS_FAILED,
             "this GPU code %s, so its results would differ from other machines'; rebuild it "
             "without fast-math flags, or run with --device cpu",
             arithmetic_flaw_text(ArithmeticFlaw(flaw)));
}

static void close(Device *device) {
    Gpu *gpu = static_cast<Gpu *>(device);
    device_release_arrays(gpu);
    for (void *pinned : {gpu->mailbox, gpu->download.pinned, static_cast<void *>(gpu->uploads)})
        CUDA_CHECK(gpu, cudaFreeHost(pinned));
    CUDA_CHECK(gpu, cudaFree(gpu->scan_sums));
    for (cudaEvent_t event : gpu->stamps)
        CUDA_CHECK(gpu, cudaEventDestroy(event));
    CUDA_CHECK(gpu, cudaEventDestroy(gpu->foreground_done));
    CUDA_CHECK(gpu, cudaEventDestroy(gpu->background_done));
    CUDA_CHECK(gpu, cudaStreamDestroy(gpu->background));
    CUDA_CHECK(gpu, cudaStreamDestroy(gpu->stream));
    free(gpu);
}

Device *gpu_open(const Comm *comm) {
    Gpu *gpu = ALLOCATE(comm, Gpu, 1);
    gpu->comm = comm;
    gpu->allocate = allocate;
    gpu->release = release;
    gpu->zero = zero;
    gpu->copy = copy;
    gpu->upload = upload;
    gpu->start_download = start_download;
    gpu->finish_download = finish_download;
    gpu->run = run;
    gpu->idle = idle;
    gpu->stamp = stamp;
    gpu->seconds_between = seconds_between;
    gpu->trace = trace;
    gpu->md_mixed = gpu_md_kernels_mixed();
    gpu->md_double = gpu_md_kernels_double();
    gpu->gravity = gpu_gravity_kernels();
    gpu->gravity_periodic = gpu_gravity_kernels_periodic();
    gpu->cosmology = gpu_cosmology_kernels();
    gpu->mesh_mixed = gpu_mesh_kernels_mixed();
    gpu->mesh_double = gpu_mesh_kernels_double();
    gpu->water_mixed = gpu_water_kernels_mixed();
    gpu->water_double = gpu_water_kernels_double();
    gpu->destroy = close;
    int lowest = 0;
    int highest = 0;
    CUDA_CHECK(gpu, cudaDeviceGetStreamPriorityRange(&lowest, &highest));
    CUDA_CHECK(gpu, cudaStreamCreateWithPriority(&gpu->stream, cudaStreamNonBlocking, highest));
    CUDA_CHECK(gpu, cudaStreamCreateWithPriority(&gpu->background, cudaStreamNonBlocking, lowest));
    int device = 0;
    int shared = 0;
    CUDA_CHECK(gpu, cudaGetDevice(&device));
    CUDA_CHECK(gpu,
               cudaDeviceGetAttribute(&shared, cudaDevAttrMaxSharedMemoryPerBlockOptin, device));
    CUDA_CHECK(
        gpu, cudaDeviceGetAttribute(&gpu->multiprocessors, cudaDevAttrMultiProcessorCount, device));
    gpu->shared_limit = size_t(shared) - STATIC_SHARED_BYTES;
    CUDA_CHECK(
        gpu, cudaDeviceGetAttribute(&shared, cudaDevAttrMaxSharedMemoryPerMultiprocessor, device));
    gpu->shared_each = size_t(shared);
    /* An early kernel must itself wait for the one before, which needs code for sm_90 on. */
    cudaFuncAttributes code;
    CUDA_CHECK(gpu, cudaFuncGetAttributes(&code, check_arithmetic));
    gpu->starts_kernels_early = code.ptxVersion >= 90;
    CUDA_CHECK(gpu, cudaMallocHost(&gpu->uploads, UPLOAD_ROOM));
    CUDA_CHECK(gpu,
               cudaHostAlloc(&gpu->mailbox, MAILBOX_BYTES + sizeof(uint64_t), cudaHostAllocMapped));
    gpu->download.done = static_cast<uint64_t *>(gpu->mailbox) + MAILBOX_BYTES / sizeof(uint64_t);
    *gpu->download.done = 0;
    CUDA_CHECK(gpu, cudaEventCreateWithFlags(&gpu->foreground_done, cudaEventDisableTiming));
    CUDA_CHECK(gpu, cudaEventCreateWithFlags(&gpu->background_done, cudaEventDisableTiming));
    for (cudaEvent_t &event : gpu->stamps)
        CUDA_CHECK(gpu, cudaEventCreate(&event));
    require_sound_arithmetic(gpu);
    return gpu;
}

double gpu_free_bytes(const Device *device) {
    const Gpu *gpu = static_cast<const Gpu *>(device);
    size_t available = 0;
    size_t total = 0;
    CUDA_CHECK(gpu, cudaMemGetInfo(&available, &total));
    return double(available);
}
