"""Finding and opening serial ports, with a remedy for each way that it fails."""

import errno
import sys

import serial
from serial.tools import list_ports

from microear.boards import Board
from microear.errors import MicroearError

READ_SECONDS = 0.05

# USB vendors. A bridge chip says nothing of the board behind it.
BRIDGES = {0x1A86, 0x0403, 0x10C4, 0x067B}  # WCH, FTDI, Silicon Labs, Prolific
ARDUINO = {0x2341, 0x2A03}
RASPBERRY_PI = {0x2E8A}
ESPRESSIF = {0x303A}
PYTHON_BOARDS = {0x239A, 0xF055}  # Adafruit, MicroPython


def _vendors(board: Board | None) -> set[int]:
    if board and board.family == "avr":
        return ARDUINO | BRIDGES
    if board and board.name.startswith("pico"):
        return RASPBERRY_PI | PYTHON_BOARDS
    if board and board.name.startswith("esp32"):
        return ESPRESSIF | BRIDGES | PYTHON_BOARDS
    return BRIDGES | ARDUINO | RASPBERRY_PI | ESPRESSIF | PYTHON_BOARDS


def board_ports(board: Board | None = None) -> list[tuple[str, str]]:
    """The name and description of each port that could be this board, or any board."""
    ports = sorted(list_ports.comports(), key=lambda port: port.device)
    return [(port.device, port.description) for port in ports if port.vid in _vendors(board)]


def _listed(ports: list[tuple[str, str]]) -> str:
    return ", ".join(f"{device} ({description})" for device, description in ports)


def find_port(board: Board | None = None) -> str:
    """The only candidate. With several it is for the user to say: a wrong guess is overwritten."""
    ports = board_ports(board)
    if len(ports) > 1:
        raise MicroearError(
            f"Several boards are plugged in: {_listed(ports)}. Choose one with --port."
        )
    if not ports:
        raise MicroearError(
            f"No {board.title if board else 'board'} was found on USB. Plug it in with a cable "
            "that carries data, or name its port with --port. A board with a CH340 chip may need "
            "that chip's driver. `microear emulate` runs a board without hardware."
        )
    return ports[0][0]


def is_socket(port: str) -> bool:
    return port.lower().startswith("socket://")


def _explain(port: str, error: Exception) -> str:
    number, text = getattr(error, "errno", None), str(error)
    if "://" in port:
        return (
            f"{port} cannot be reached ({error.__context__ or error}). "
            "Start `microear emulate`, and use the port on its first line."
        )
    if number in (errno.EBUSY, errno.EAGAIN) or "PermissionError" in text:  # the latter on Windows
        return (
            f"{port} is busy. Close the program that has it open, such as a serial monitor, "
            "Thonny or another microear."
        )
    if number in (errno.EACCES, errno.EPERM):
        group = " Run `sudo usermod -aG dialout $USER` (uucp on Arch), then log in again."
        remedy = group if sys.platform == "linux" else " Ask an administrator for access to it."
        return f"You do not have permission to open {port}.{remedy}"
    missing = number == errno.ENOENT or "FileNotFoundError" in text
    problem = f"There is no port {port}." if missing else f"{port} is not a working serial port."
    if ports := board_ports():
        return f"{problem} These boards are plugged in: {_listed(ports)}."
    return f"{problem} No board is plugged in: check the cable."


def open_port(port: str, baud: int = 115_200) -> serial.SerialBase:
    try:
        return serial.serial_for_url(
            port, baud, timeout=READ_SECONDS, write_timeout=10, exclusive=True
        )
    except (OSError, ValueError, TypeError) as error:
        raise MicroearError(_explain(port, error)) from error


def read_some(connection: serial.SerialBase) -> bytes:
    """All that has arrived, after waiting briefly for the first byte."""
    data = connection.read(1)
    if not (data and connection.in_waiting):
        return data
    if not is_socket(connection.port):
        return data + connection.read(connection.in_waiting)
    connection.timeout = 0  # pyserial cannot tell how much a socket holds
    try:
        return data + connection.read(1 << 16)
    finally:
        connection.timeout = READ_SECONDS
