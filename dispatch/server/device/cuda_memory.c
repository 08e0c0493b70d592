/* Each block is one physical allocation, mapped at a range of addresses of its own. */
#include "server/device/cuda_memory.h"

#include <dlfcn.h>
#include <string.h>

#include "base/sizes.h"

static struct {
    __typeof__(cuMemGetAllocationGranularity) *granularity;
    __typeof__(cuMemCreate) *create;
    __typeof__(cuMemRelease) *release;
    __typeof__(cuMemAddressReserve) *reserve;
    __typeof__(cuMemAddressFree) *unreserve;
    __typeof__(cuMemMap) *map;
    __typeof__(cuMemUnmap) *unmap;
    __typeof__(cuMemSetAccess) *open;
} calls;

static CUmemAllocationProp kind;
static size_t granule_bytes;

bool mapped_memory_open(void *driver, int ordinal)
{
    kind = (CUmemAllocationProp){.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location = {CU_MEM_LOCATION_TYPE_DEVICE, ordinal}};
    return (*(void **)&calls.granularity = dlsym(driver, "cuMemGetAllocationGranularity")) &&
           (*(void **)&calls.create = dlsym(driver, "cuMemCreate")) &&
           (*(void **)&calls.release = dlsym(driver, "cuMemRelease")) &&
           (*(void **)&calls.reserve = dlsym(driver, "cuMemAddressReserve")) &&
           (*(void **)&calls.unreserve = dlsym(driver, "cuMemAddressFree")) &&
           (*(void **)&calls.map = dlsym(driver, "cuMemMap")) &&
           (*(void **)&calls.unmap = dlsym(driver, "cuMemUnmap")) &&
           (*(void **)&calls.open = dlsym(driver, "cuMemSetAccess")) &&
           calls.granularity(&granule_bytes, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM) ==
               CUDA_SUCCESS;
}

CUresult mapped_memory_allocate(int64_t bytes, char **memory)
{
    size_t size = (size_t)round_up(bytes, (int64_t)granule_bytes);
    CUmemGenericAllocationHandle block = 0;
    CUdeviceptr address = 0;
    CUresult error = calls.create(&block, size, &kind, 0);
    if (error)
        return error;
    error = calls.reserve(&address, size, 0, 0, 0);
    error = error ? error : calls.map(address, size, 0, block, 0);
    calls.release(block); /* the mapping keeps the allocation alive */
    CUmemAccessDesc access = {kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    if (!error && (error = calls.open(address, size, &access, 1)))
        calls.unmap(address, size);
    if (error && address)
        calls.unreserve(address, size);
    memcpy((void *)memory, &address, sizeof *memory);
    return error;
}

void mapped_memory_release(char *memory, int64_t bytes)
{
    size_t size = (size_t)round_up(bytes, (int64_t)granule_bytes);
    calls.unmap((uintptr_t)memory, size);
    calls.unreserve((uintptr_t)memory, size);
}
