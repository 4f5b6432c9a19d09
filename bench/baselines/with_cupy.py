"""The cases in Python, on CuPy. Usage: python3 with_cupy.py kernels.ptx

It speaks the protocol that bench.Baseline describes. Uploads and downloads are of
NumPy arrays, which are pageable as Go's slices are.
"""

import functools
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from time import perf_counter_ns as now

import cupy
import cupyx
import numpy
from numpy import uint32

DEVICE = int(os.environ.get("HOIST_DEVICE", "").partition(":")[2] or 0)
ONE, WARP = (1,), (32,)

cupy.cuda.Device(DEVICE).use()
module = cupy.RawModule(path=sys.argv[1])
tick, tick4, offset = map(module.get_function, ("tick", "tick4", "offset"))


class Lane:
    """A stream, and a word in which its kernels count."""

    def __init__(self):
        self.stream = cupy.cuda.Stream(non_blocking=True)
        self.count = cupy.asarray(numpy.zeros(1, uint32))
        self.arguments = (self.count, uint32(1), uint32(0))
        self.want = 0

    def launch(self, n):
        """Launches on the current stream, which must be the lane's."""
        arguments = self.arguments
        for _ in range(n):
            tick(ONE, WARP, arguments)
        self.want += n


lanes = [Lane() for _ in range(16)]
lane, stream = lanes[0], lanes[0].stream
cupy.cuda.Device().synchronize()
stream.use()


def verify(got, want):
    if int(got) != want % 2**32 and "HOIST_BENCH_UNVERIFIED" not in os.environ:
        sys.exit(f"baseline: the work was not done: got {got}, want {want % 2**32}")


def finish(start):
    stream.synchronize()
    return now() - start


def pipelined(n, _):
    start = now()
    lane.launch(n)
    return finish(start)


def changing(n, _):
    counts = lanes[0].count, lanes[1].count
    start = now()
    for i in range(n):
        tick4(ONE, WARP, (counts[i % 2], uint32(i), uint32(i + 1), uint32(i + 2)))
    took = finish(start)
    for side in 0, 1:
        lanes[side].want += sum(3 * i + 3 for i in range(side, n, 2))
    return took


def burst(n, _):
    count, item = lane.count, uint32(0)
    lane.want += sum(range(n))
    start = now()
    for i in range(n):
        tick(ONE, WARP, (count, uint32(i), item))
    return finish(start)


def submit(n, _):
    took = 0
    for left in range(n, 0, -10):
        start = now()
        lane.launch(min(left, 10))
        took += now() - start
        stream.synchronize()
    return took


def round_trip(n, _):
    arguments = lane.arguments
    lane.want += n
    start = now()
    for _ in range(n):
        tick(ONE, WARP, arguments)
        stream.synchronize()
    return now() - start


def with_events(n, _):
    event, arguments = cupy.cuda.Event(disable_timing=True), lane.arguments
    lane.want += n
    start = now()
    for _ in range(n):
        tick(ONE, WARP, arguments)
        event.record(stream)
    event.synchronize()
    return now() - start


def in_threads(n, count):
    def share(own):
        cupy.cuda.Device(DEVICE).use()
        with own.stream:
            own.launch(n // count)
        own.stream.synchronize()

    start = now()
    with ThreadPoolExecutor(count) as pool:
        list(pool.map(share, lanes[:count]))
    return now() - start


@functools.cache
def graph_of(launches):
    stream.begin_capture()
    lane.launch(launches)
    lane.want -= launches
    return stream.end_capture()


def replay(n, launches):
    graph = graph_of(launches)
    lane.want += n
    start = now()
    for _ in range(n // launches):
        graph.launch(stream)
    return finish(start)


def allocate(n, size):
    start = now()
    for _ in range(n):
        cupy.empty(size, numpy.uint8)  # back in the pool as soon as it is dropped
    return now() - start


@functools.lru_cache(maxsize=1)
def arrays_of(size):
    """Returns an input, an array on the device, and an output."""
    n = size // 4
    return numpy.arange(n, dtype=uint32), cupy.empty(n, uint32), numpy.ones(n, uint32)


def upload(n, size):
    source, data, _ = arrays_of(size)
    source[-1] += 1
    start = now()
    for _ in range(n):
        data.set(source, stream)
        stream.synchronize()
    took = now() - start
    verify(data[-1:].get()[0], int(source[-1]))
    return took


def download(n, size):
    source, data, out = arrays_of(size)
    source[-1] += 1
    data[-1:].set(source[-1:], stream)
    stream.synchronize()
    start = now()
    for _ in range(n):
        data.get(stream, out=out)
        stream.synchronize()
    took = now() - start
    verify(out[-1], int(source[-1]))
    return took


def serial_jobs(n, size):
    source, data, out = arrays_of(size)
    groups, length = ((data.size + 255) // 256,), uint32(data.size)
    start = now()
    for i in range(1, n + 1):
        data.set(source, stream)
        offset(groups, (256,), (data, uint32(i), length))
        data.get(stream, out=out)
        stream.synchronize()
    took = now() - start
    verify(out[-1], int(source[-1]) + n)
    return took


def tuned_jobs(n, size):
    """Jobs take turns on 8 streams, from and to pinned memory, with one wait at the end."""
    length = size // 4
    groups, items = ((length + 255) // 256,), uint32(length)
    pinned = cupyx.zeros_pinned((8, 2, length), uint32)
    turns = [
        (own.stream, cupy.empty(length, uint32), source.ctypes.data, out.ctypes.data)
        for own, (source, out) in zip(lanes, pinned)
    ]
    start = now()
    for i in range(1, n + 1):
        turn, data, source, out = turns[i % 8]
        turn.use()
        data.data.copy_from_host_async(source, size, turn)
        offset(groups, (256,), (data, uint32(i), items))
        data.data.copy_to_host_async(out, size, turn)
    cupy.cuda.Device().synchronize()
    took = now() - start
    stream.use()
    verify(pinned[n % 8, 1, -1], n)
    return took


CASES = {
    "launch": pipelined,
    "launch-changing": changing,
    "submit": submit,
    "round-trip": round_trip,
    "event": with_events,
    "goroutines": in_threads,
    "graph": replay,
    "batch": burst,
    "alloc": allocate,
    "upload": upload,
    "download": download,
    "job-alone": serial_jobs,
    "job-pipeline": serial_jobs,
    "job-run": serial_jobs,
    "job-flood": tuned_jobs,
    "job-flood-foreign": tuned_jobs,
}


def number(parameter):
    for suffix, shift in ("KiB", 10), ("MiB", 20):
        if parameter.endswith(suffix):
            return int(parameter.removesuffix(suffix)) << shift
    return int(parameter or 0)


for line in sys.stdin:
    case, operations = line.split()
    name, _, parameter = case.partition("/")
    print(CASES[name](int(operations), number(parameter)) if name in CASES else "-", flush=True)

for own in lanes:
    verify(own.count.get()[0], own.want)
