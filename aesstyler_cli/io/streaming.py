"""Reading many items in order, on other threads, in bounded memory."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import batched

from aesstyler_cli.errors import InputError
from aesstyler_cli.io.progress import Reporter


def prefetch[T, U](work: Callable[[T], U], items: Iterable[T], depth: int = 4) -> Iterator[tuple[T, Future[U]]]:
    """Run `work` on other threads, in order, never more than `depth` items ahead of the caller."""
    with ThreadPoolExecutor(min(depth, os.cpu_count() or 1)) as pool:
        waiting: deque[tuple[T, Future[U]]] = deque()
        for item in items:
            waiting.append((item, pool.submit(work, item)))
            if len(waiting) > depth:
                yield waiting.popleft()
        while waiting:
            yield waiting.popleft()


def stream[T, U](
    read: Callable[[T], U], items: Sequence[T], reporter: Reporter, label: str, depth: int = 4
) -> Iterator[tuple[T, U]]:
    """Each item with what `read` makes of it. Unreadable ones go to the reporter."""
    for item, future in reporter.track(prefetch(read, items, depth), len(items), label):
        try:
            value = future.result()
        except InputError as error:
            reporter.skip(error)
        else:
            yield item, value


def batches[T, U](items: Iterable[tuple[T, U]], size: int) -> Iterator[tuple[list[T], list[U]]]:
    for batch in batched(items, size, strict=False):
        yield [key for key, _ in batch], [value for _, value in batch]
