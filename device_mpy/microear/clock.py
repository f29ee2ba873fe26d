"""MicroPython's time functions, on every interpreter."""

try:
    from time import sleep_ms, ticks_diff, ticks_us  # type: ignore[attr-defined]
except ImportError:
    import time

    def sleep_ms(milliseconds: int) -> None:
        time.sleep(milliseconds / 1000)

    def ticks_us() -> int:
        return time.monotonic_ns() // 1000

    def ticks_diff(later: int, earlier: int) -> int:
        return later - earlier


__all__ = ["sleep_ms", "ticks_diff", "ticks_us"]
