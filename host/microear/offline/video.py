"""Video: decoding, face detection, and steady crops of the face or the mouth."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from scipy.ndimage import median_filter, uniform_filter1d

from microear.errors import MicroearError

FRAME_RATE = 25
DETECT_EVERY = 12  # frames; a sudden change of picture also triggers the detector
SUDDEN_CHANGE = 12.0  # mean grey levels between thumbnails
DETECTOR_HEIGHTS = (64, 240)  # the cheap search finds close-ups, the dear one distant faces
TALLEST_FRAME = 480


@dataclass(frozen=True)
class Crop:
    """A window whose centre and width are fractions of the face's box."""

    centre_y: float
    span: float
    width: int
    height: int


FACE = Crop(centre_y=0.5, span=1.0, width=100, height=100)
MOUTH = Crop(centre_y=0.8, span=0.5, width=46, height=38)


def read_frames(
    path: Path, start: float, end: float | None, colour: bool = False, longest: float = 60
) -> np.ndarray:
    """The pictures on show at each tick of FRAME_RATE, whatever the file's own rate."""
    times, pictures = [], []
    try:
        with av.open(str(path)) as container:
            if not container.streams.video:
                raise MicroearError(f"{path} has no video track.")
            stream = container.streams.video[0]
            origin = (container.start_time or 0) / av.time_base
            period = 1 / float(stream.average_rate or FRAME_RATE)
            if start:
                container.seek(int((origin + start) * av.time_base))
            scaler = av.video.reformatter.VideoReformatter()
            for index, frame in enumerate(container.decode(stream)):
                time = index * period if frame.time is None else frame.time - origin
                if end is not None and time >= end:
                    break
                if time > start + longest:
                    raise MicroearError(
                        f"{path} is over the limit of {longest:g} s. Cut it with start and end."
                    )
                if time + period > start:
                    shrink = min(1.0, TALLEST_FRAME / frame.height)
                    size = round(frame.width * shrink), round(frame.height * shrink)
                    picture = scaler.reformat(frame, *size, "rgb24" if colour else "gray")
                    times.append(time)
                    pictures.append(np.rot90(picture.to_ndarray(), round(frame.rotation / 90)))
    except av.FFmpegError as error:
        raise MicroearError(f"{path} cannot be read as video: {error.strerror}.") from error
    if not times or (end is not None and end > times[-1] + period + 0.1):
        raise MicroearError(f"{path} ends before the row does. Check start and end.")
    count = max(1, round(((end or times[-1] + period) - start) * FRAME_RATE))
    ticks = start + (np.arange(count) + 0.5) / FRAME_RATE
    shown = np.maximum(np.searchsorted(times, ticks, side="right") - 1, 0)
    return np.stack([pictures[index] for index in shown])


@cache
def _detector() -> Any:
    # Read here, because OpenCV cannot open a Windows path that is not ASCII.
    text = (Path(cv2.__file__).parent / "data/haarcascade_frontalface_alt2.xml").read_text("utf-8")
    storage = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
    detector = cv2.CascadeClassifier()
    detector.read(storage.getFirstTopLevelNode())
    return detector


def _largest_face(picture: np.ndarray) -> np.ndarray | None:
    for height in DETECTOR_HEIGHTS:
        scale = height / picture.shape[0]
        small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        boxes = _detector().detectMultiScale(small, 1.08, 3, minSize=(28, 28))
        if len(boxes):
            return max(boxes, key=lambda box: box[2]) / scale
    return None


def track_face(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A smoothed box (x, y, width, height) for each frame, and which frames show a face."""
    found = np.zeros(len(frames), bool)
    seen: dict[int, np.ndarray] = {}
    step = max(1, frames.shape[1] // 24)
    thumbnails = frames[:, ::step, ::step].astype(np.float32)
    last, box = -DETECT_EVERY, None
    for index, frame in enumerate(frames):
        due = index - last >= DETECT_EVERY
        if due or np.abs(thumbnails[index] - thumbnails[last]).mean() > SUDDEN_CHANGE:
            last, box = index, _largest_face(frame)
            if box is not None:
                seen[index] = box
        found[index] = box is not None
    if not seen:
        return np.zeros((len(frames), 4)), found
    # The detector's boxes jitter by more than lips move.
    steady = median_filter(np.array(list(seen.values())), size=(5, 1), mode="reflect")
    steady = uniform_filter1d(steady, 5, axis=0, mode="reflect")
    boxes = [np.interp(np.arange(len(frames)), list(seen), side) for side in steady.T]
    return np.stack(boxes, axis=1), found


def crop_faces(frames: np.ndarray, crop: Crop) -> np.ndarray:
    """A frame with no face repeats the nearest that has one, which keeps the streams aligned."""
    boxes, found = track_face(frames)
    if not found.any():
        raise MicroearError(
            "no frame shows a face. It must look at the camera and fill an eighth of the "
            "picture's height; for video that is already cropped, train with --cropped."
        )
    with_face = np.flatnonzero(found)
    crops = []
    for index in range(len(frames)):
        nearest = with_face[np.abs(with_face - index).argmin()]
        x, y, width, height = boxes[nearest]
        size = round(width * crop.span), round(width * crop.span * crop.height / crop.width)
        centre = x + width / 2, y + height * crop.centre_y
        crops.append(cv2.getRectSubPix(frames[nearest], size, centre))
    return resize(crops, crop)


def resize(frames: np.ndarray | list[np.ndarray], crop: Crop) -> np.ndarray:
    size = crop.width, crop.height
    return np.stack([cv2.resize(frame, size, interpolation=cv2.INTER_AREA) for frame in frames])
