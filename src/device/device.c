#include "device/device.h"

#include "base/failure.h"

enum { LEAST_SPARE_BYTES = 1 << 17 };

static void release(Device *device, struct DeviceArray array) {
    if (array.memory)
        device->release(device, array.memory);
    device->bytes -= array.bytes;
}

void *device_reserve(Device *device, void *array, size_t bytes, size_t kept) {
    struct DeviceArray *entry = device->arrays;
    while (entry->memory != array)
        if (++entry == device->arrays + MOST_ARRAYS)
            fail(device->comm, STATUS_FAILED, "a device holds up to %d arrays", MOST_ARRAYS);
    if (array && bytes <= entry->bytes)
        return array;
    const struct DeviceArray old = *entry;
    if (kept == 0)
        release(device, old);
    entry->bytes = bytes + bytes / 64 + LEAST_SPARE_BYTES;
    entry->memory = device->allocate(device, entry->bytes);
    device->bytes += entry->bytes;
    device->peak_bytes = device->bytes > device->peak_bytes ? device->bytes : device->peak_bytes;
    if (kept > 0) {
        device->copy(device, entry->memory, array, kept);
        release(device, old);
    }
    return entry->memory;
}

void device_release_arrays(Device *device) {
    for (int k = 0; k < MOST_ARRAYS; k++) {
        release(device, device->arrays[k]);
        device->arrays[k] = (struct DeviceArray){0};
    }
}
