"""COCO's JSON: boxes from the image's corner, and keypoints that name pixels from 0.

Of a COCO-WholeBody person, only the face's box and points are read.
"""

import json
from typing import Any

from facetruth.errors import InputError
from facetruth.formats.documents import Record, rounded
from facetruth.formats.reading import POSES, Reading
from facetruth.formats.source import Source
from facetruth.formats.writing import Book, Files, Page, score
from facetruth.labels import Face, Landmarks, Mark, Point
from facetruth.labels.schemes import scheme_of

SHIFT = 0.5


def fits(source: Source) -> bool:
    top = source.json
    if isinstance(top, list):
        return bool(top) and isinstance(top[0], dict) and "image_id" in top[0]
    return (
        isinstance(top, dict) and "images" in top and ("annotations" in top or "categories" in top)
    )


def read(source: Source, into: Reading) -> None:
    bare = isinstance(source.json, list)  # results, which know images only by their ids
    top = Record(source.path, {"annotations": source.json} if bare else source.json, "the file")
    names: dict[str, str] = {}
    for n, item in enumerate([] if bare else top.get("images", list), 1):
        image = Record(source.path, item, f"image {n}")
        if image.id("id") in names:
            raise image.error(f"repeats the id {image.id('id')}")
        name = names[image.id("id")] = into.image(source, image.get("file_name", str))
        into.size(name, image.number("width", 0), image.number("height", 0))
    categories = [Record(source.path, c, "a category") for c in top.get("categories", list, [])]
    classes = {category.id("id"): category.get("name", str) for category in categories}
    for n, item in enumerate(into.each(top.get("annotations", list, [])), 1):
        record = Record(source.path, item, f"annotation {n}")
        key = record.id("image_id").zfill(12) if bare else names.get(record.id("image_id"))
        if key is None:
            into.skip("annotation", "whose image is not listed")
        elif "face_box" in record.values or "face_kpts" in record.values:
            _add_whole_body(source, into, record, key)
        else:
            category = record.id("category_id") if "category_id" in record.values else "1"
            if into.takes(classes.get(category, category)):
                _add(source, into, record, key, "bbox", "keypoints")


def _add_whole_body(source: Source, into: Reading, record: Record, key: str) -> None:
    valid = record.flag("face_valid") or "face_valid" not in record.values
    if not valid or not any(record.numbers("face_box") + record.numbers("face_kpts")):
        into.skip("person", "whose face is not labelled")
    elif into.takes("face"):
        _add(source, into, record, key, "face_box", "face_kpts")


def _add(source: Source, into: Reading, record: Record, key: str, box: str, points: str) -> None:
    bounds, values = record.numbers(box), record.numbers(points)
    if len(bounds) not in (0, 4):
        raise record.error(f'has {len(bounds)} numbers in "{box}", not 4')
    if len(values) % 3:
        raise record.error(f'has {len(values)} numbers in "{points}", which is not 3 per point')
    triples = list(zip(values[::3], values[1::3], values[2::3], strict=True))
    found: list[Point | None] = [(x, y) if x or y or v else None for x, y, v in triples]
    # In WholeBody's face points and in results, the third value is a confidence.
    flags = points == "keypoints" and not ("score" in record.values and 2 not in values[2::3])
    hidden = [n for n, (_, _, v) in enumerate(triples) if v == 0 or (flags and v == 1)]
    extra = Record(source.path, record.get("attributes", dict, {}), record.where)
    confidence = record.number("score", 1.0)
    try:
        source.score(confidence, None)
        face = Face(
            0,
            box=into.box(source, bounds, None, confidence) if bounds else None,
            landmarks=into.landmarks(source, found, None, SHIFT, hidden),
            pose=POSES.get(str(extra.values.get("pose"))),
            ignored=record.flag("iscrowd") or record.flag("ignore"),
        )
    except InputError as error:
        raise source.error(f"{record.where}: {error.cause}") from None
    if not face.marks:
        into.skip("annotation", "with neither a box nor keypoints")
    into.add_on_track(
        key, face, (record if "track_id" in record.values else extra).track("track_id")
    )


def _category(number: int, mark: Mark[Landmarks] | None) -> dict[str, Any]:
    category: dict[str, Any] = {"id": number, "name": "face", "supercategory": "face"}
    if mark:
        count, links = len(mark.shape.points), []
        for part in scheme_of(mark.shape).parts:
            path = [point + 1 for point in (*part.points, *part.points[: part.closed])]
            links += [path[n : n + 2] for n in range(len(path) - 1)]
        category |= {"keypoints": [str(n + 1) for n in range(count)], "skeleton": links}
        if number > 1:
            category["name"] = f"face_{count}"
    return category


def write(book: Book) -> Files:
    """One category, and one more for each further number of points."""
    samples = {len(f.landmarks.shape.points): f.landmarks for f in book.faces if f.landmarks}
    counts = list(samples) or [0]
    head = {
        "info": {"description": "Faces"},
        "licenses": [],
        "categories": [_category(n, samples.get(count)) for n, count in enumerate(counts, 1)],
    }
    images = ", ".join(json.dumps(_image(page)) for page in book.pages)
    yield "", f'{json.dumps(head)[:-1]}, "images": [{images}], "annotations": ['
    done = 0
    for page in (page for page in book.pages if page.faces):
        annotations = []
        for number, face in enumerate(page.faces, done + 1):
            count = len(face.landmarks.shape.points) if face.landmarks else counts[0]
            ids = {"id": number, "image_id": page.number, "category_id": counts.index(count) + 1}
            annotations.append(ids | _annotation(face, count, book.is_sequence))
        yield "", (", " if done else "") + json.dumps(annotations)[1:-1]
        done += len(annotations)
    yield "", "]}\n"


def _image(page: Page) -> dict[str, Any]:
    size = dict(zip(("width", "height"), page.size or (), strict=False))
    return {"id": page.number, "file_name": page.image, **size}


def _annotation(face: Face, count: int, tracked: bool) -> dict[str, Any]:
    bounds = face.bounds
    written: dict[str, Any] = {
        "bbox": list(map(rounded, bounds)),
        "area": rounded(bounds.area),
        "iscrowd": int(face.ignored),
        "segmentation": [],
    }
    if face.landmarks:
        shape = face.landmarks.shape.moved(-SHIFT, -SHIFT)
        triples = ((x, y, 1 if n in shape.occluded else 2) for n, (x, y) in enumerate(shape.points))
        written |= {"keypoints": [rounded(v) for t in triples for v in t], "num_keypoints": count}
    elif count:
        written |= {"keypoints": [0] * 3 * count, "num_keypoints": 0}
    if (confidence := score(face.marks[0])) != 1:
        written["score"] = confidence
    extra = {"track_id": face.track} if tracked else {}
    if details := extra | ({"pose": face.pose.value} if face.pose else {}):
        written["attributes"] = details
    return written
