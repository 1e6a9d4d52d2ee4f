"""Fill and read back memory on each GPU that CUDA shows, and print how many there were.

With a file's name, it then keeps the GPUs until that file exists.
"""

import ctypes
import os
import sys
import time

BYTES = 1 << 20
MARK = 7

cuda = ctypes.CDLL("libcuda.so.1")


def call(name, *arguments):
    status = getattr(cuda, name)(*arguments)
    assert status == 0, f"{name} failed with {status}"


def use(number):
    device, context, memory = ctypes.c_int(), ctypes.c_void_p(), ctypes.c_uint64()
    size, copy = ctypes.c_size_t(BYTES), ctypes.create_string_buffer(BYTES)
    call("cuDeviceGet", ctypes.byref(device), number)
    call("cuCtxCreate_v2", ctypes.byref(context), 0, device)
    call("cuMemAlloc_v2", ctypes.byref(memory), size)
    call("cuMemsetD8_v2", memory, MARK, size)
    call("cuMemcpyDtoH_v2", copy, memory, size)
    assert copy.raw == bytes([MARK]) * BYTES


count = ctypes.c_int(0)
if cuda.cuInit(0) == 0:
    call("cuDeviceGetCount", ctypes.byref(count))
for number in range(count.value):
    use(number)
print(count.value, flush=True)
while sys.argv[1:] and not os.path.exists(sys.argv[1]):
    time.sleep(0.05)
