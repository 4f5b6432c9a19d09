"""Times PyTorch for the command beside it, by the protocol in baselines.go and the method in timing.go."""

import sys
import time
from collections.abc import Callable

try:
    import torch
except ImportError as error:
    print(f"missing {error}")
    sys.exit()

Call = Callable[[], object]


def normal(*shape: int) -> torch.Tensor:
    return torch.randn(shape, device="cuda")


def softmax(rows: int, cols: int) -> Call:
    src = normal(rows, cols)
    return lambda: torch.softmax(src, 1)


def layer_norm(rows: int, cols: int) -> Call:
    src, scale, shift = normal(rows, cols), normal(cols), normal(cols)
    return lambda: torch.nn.functional.layer_norm(src, (cols,), scale, shift, 1e-5)


def transpose(rows: int, cols: int) -> Call:
    src, dst = normal(rows, cols).T, normal(cols, rows)
    return lambda: dst.copy_(src)


def top(rows: int, cols: int, k: int) -> Call:
    src = normal(rows, cols)
    return lambda: torch.topk(src, k)


def search(queries: int, vectors: int, length: int, k: int) -> Call:
    stored = normal(vectors, length)
    if queries == 1:
        query = normal(length)
        return lambda: torch.topk(torch.mv(stored, query), k)
    batch, columns = normal(queries, length), stored.T
    return lambda: torch.topk(torch.mm(batch, columns), k)


WORKS: dict[str, Callable[..., Call]] = {
    "softmax": softmax,
    "layer-norm": layer_norm,
    "transpose": transpose,
    "top": top,
    "search": search,
}


def median(call: Call, runs: int, alone: bool) -> float:
    # Finding the stream, and an event's first record, take time that is not the call's.
    stream = torch.cuda.current_stream()
    events = [(torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)) for _ in range(runs)]
    for start, end in events:
        start.record(stream)
        end.record(stream)
    for start, end in events:
        if alone:
            stream.synchronize()
        start.record(stream)
        call()
        end.record(stream)
    stream.synchronize()
    milliseconds: list[float] = sorted(start.elapsed_time(end) for start, end in events)
    return milliseconds[runs // 2] / 1e3


def measure(call: Call, runs: int, warm_up: float) -> str:
    call()
    torch.cuda.synchronize()
    warm = time.monotonic() + warm_up
    while time.monotonic() < warm:
        call()
        torch.cuda.synchronize()
    return f"{median(call, runs, True)} {median(call, runs, False)}"


def main() -> None:
    device, runs, milliseconds = map(int, sys.argv[1:])
    if not torch.cuda.is_available():
        print("missing its torch cannot use CUDA")
        return
    torch.cuda.set_device(device)
    torch.set_float32_matmul_precision("highest")
    # A first call loads the kernels, which is slow and can be done while others compile.
    for call in softmax(2, 8), top(2, 8, 2), search(1, 8, 8, 2), search(2, 8, 8, 2):
        call()
    torch.cuda.synchronize()
    print(f"ready {torch.__version__}", flush=True)
    for request in sys.stdin:
        name, *size = request.split()
        try:
            answer = measure(WORKS[name](*map(int, size)), runs, milliseconds / 1e3)
        except (KeyError, RuntimeError, TypeError) as failure:
            answer = repr(failure)
        torch.cuda.empty_cache()
        print(answer, flush=True)


if __name__ == "__main__":
    with torch.inference_mode():
        main()
