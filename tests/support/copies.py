"""Made copies of photographs, as a news site would publish them."""

import io
import math
import random

from PIL import Image, ImageDraw, ImageEnhance, ImageFont

CAPTIONS = ["Photo: Example Press Agency", "The minister speaks to reporters on Tuesday", "LIVE"]


def cropped(image, rng):
    area = rng.uniform(0.7, 1)
    across = area ** rng.random()
    width, height = image.width * across, image.height * area / across
    left, top = rng.uniform(0, image.width - width), rng.uniform(0, image.height - height)
    return image.crop((left, top, left + width, top + height))


def rescaled(image, rng):
    factor = math.exp(rng.uniform(math.log(0.4), math.log(1.5)))
    return image.resize((round(image.width * factor), round(image.height * factor)))


def contrasted(image, rng):
    image = ImageEnhance.Contrast(image).enhance(rng.uniform(0.5, 1.6))
    return ImageEnhance.Brightness(image).enhance(rng.uniform(0.8, 1.2))


def captioned(image, rng):
    """One of a few captions, so that unrelated pictures share them: on, in or under the picture."""
    band = round(image.height * rng.uniform(0.08, 0.2))
    style = rng.choice(["bare", "band", "below"])
    image = image.crop((0, 0, image.width, image.height + (band if style == "below" else 0)))
    top = image.height - band if style == "below" or rng.random() < 0.7 else 0
    draw = ImageDraw.Draw(image)
    if style == "band":
        draw.rectangle((0, top, image.width, top + band), rng.choice(["black", "navy", "darkred"]))
    font = ImageFont.load_default(max(band * 0.6, 6))
    draw.text((4, top + band * 0.1), rng.choice(CAPTIONS), "white", font)
    return image


def recompressed(image, rng):
    file = io.BytesIO()
    image.save(file, "JPEG", quality=rng.randint(20, 80))
    return Image.open(file)


def made_copy(image, rng, chance=0.75):
    """Each change is made with the given chance, so most copies have several."""
    for change in (cropped, rescaled, contrasted, captioned, recompressed):
        if rng.random() < chance:
            image = change(image, rng)
    return image


def scene(seed, size=(240, 180)):
    """A picture of overlapping blobs, unlike that of any other seed."""
    rng = random.Random(seed)
    image = Image.new("RGB", size, "grey")
    draw = ImageDraw.Draw(image)
    for _ in range(150):
        x, y = rng.uniform(-20, size[0]), rng.uniform(-20, size[1])
        corners = (x, y, x + rng.uniform(6, 45), y + rng.uniform(6, 45))
        rng.choice([draw.ellipse, draw.rectangle])(corners, tuple(rng.randbytes(3)))
    return image


def album(parent):
    """A folder of six scenes, with two smaller copies of the first and one of the second."""
    folder = parent / "photos"
    (folder / "web").mkdir(parents=True)
    for seed in range(6):
        scene(seed).save(folder / f"{seed}.jpg")
    for name, seed, size in (("0a", 0, (200, 150)), ("0b", 0, (160, 120)), ("1 ü", 1, (200, 150))):
        scene(seed).crop((10, 5, 230, 170)).resize(size).save(folder / "web" / f"{name}.jpg")
    return folder
