"""Read the exports in a folder with other people's readers. formats_readers.py runs this."""

import json
import shutil
import sys
from pathlib import Path

import datumaro
import dlib
from pycocotools.coco import COCO
from trackeval.datasets import MotChallenge2DBox


def with_pycocotools(folder):
    coco = COCO(folder / "annotations/person_keypoints_a.json")
    found = [(int(coco.imgs[a["image_id"]]["file_name"][:6]), a) for a in coco.anns.values()]
    return {
        "boxes": [[n, *a["bbox"]] for n, a in found],
        "points": [[n, *(v for i, v in enumerate(a["keypoints"]) if i % 3 < 2)] for n, a in found],
    }


def with_trackeval(folder):
    frames = len(list((folder / "images").iterdir()))
    places = {"GT_FOLDER": str(folder / "mot"), "TRACKERS_FOLDER": str(folder)}
    settings = {"TRACKERS_TO_EVAL": [], "SKIP_SPLIT_FOL": True, "PRINT_CONFIG": False}
    reader = MotChallenge2DBox({**places, **settings, "SEQ_INFO": {"a": frames}})
    raw = reader._load_raw_file(None, "a", is_gt=True)
    assert all((classes == 1).all() for classes in raw["gt_classes"])
    return {"boxes": [[n, *b] for n, boxes in enumerate(raw["gt_dets"], 1) for b in boxes.tolist()]}


def with_dlib(folder):
    found = {"boxes": [], "points": []}
    for image in dlib.image_dataset_metadata.load_image_dataset_metadata(
        str(folder / "imglab.xml")
    ).images:
        assert (folder / image.filename).is_file()
        n = int(Path(image.filename).stem)
        for box in image.boxes:
            rect, parts = box.rect, [box.parts[name] for name in sorted(box.parts)]
            found["boxes"].append([n, rect.left(), rect.top(), rect.width(), rect.height()])
            found["points"].append([n, *(v for part in parts for v in (part.x, part.y))])
    return found


def with_datumaro(path, format):
    found = {"boxes": [], "points": []}
    for item in datumaro.Dataset.import_from(str(path), format):
        n = int(item.id.removeprefix("frame_")) + item.id.startswith("frame_")
        for shape in item.annotations:
            if shape.attributes.get("outside"):
                continue
            if isinstance(shape, datumaro.Bbox):
                found["boxes"].append([n, *map(float, shape.get_bbox())])
            elif isinstance(shape, datumaro.Points):
                found["points"].append([n, *map(float, shape.points)])
    return found


def add_lists(folder):
    """Datumaro wants whole data sets: the images, and lists that say which are for training."""
    names = sorted(path.name for path in (folder / "images").iterdir())
    for place in ("yolo/obj_train_data", "mot/a/img1"):
        shutil.copytree(folder / "images", folder / place, dirs_exist_ok=True)
    (folder / "voc/ImageSets/Main").mkdir(parents=True)
    for name, lines in {
        "voc/ImageSets/Main/train.txt": [name[:6] for name in names],
        "voc/labelmap.txt": ["background:0,0,0::", "face:9,9,9::"],
        "mot/a/gt/labels.txt": ["face"],
        "yolo/train.txt": [f"data/obj_train_data/{name}" for name in names],
        "yolo/obj.names": ["face"],
        "yolo/obj.data": ["classes = 1", "train = data/train.txt", "names = data/obj.names"],
    }.items():
        (folder / name).write_text("\n".join(lines))


def main(folder):
    add_lists(folder)
    found = {
        "pycocotools coco": with_pycocotools(folder),
        "trackeval mot": with_trackeval(folder),
        "dlib imglab": with_dlib(folder),
        "datumaro coco": with_datumaro(folder / "annotations/instances_a.json", "coco_instances"),
        "datumaro mot": with_datumaro(folder / "mot/a", "mot_seq"),
        "datumaro voc": with_datumaro(folder / "voc", "voc_detection"),
        "datumaro wider": with_datumaro(folder / "wider", "wider_face"),
        "datumaro yolo": with_datumaro(folder / "yolo", "yolo"),
        "datumaro cvat-video": with_datumaro(folder / "cvat-video.xml", "cvat"),
        "datumaro cvat-images": with_datumaro(folder / "cvat-images.xml", "cvat"),
    }
    keypoints = with_datumaro(
        folder / "annotations/person_keypoints_a.json", "coco_person_keypoints"
    )
    found["datumaro coco"]["points"] = keypoints["points"]
    print(json.dumps(found))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
