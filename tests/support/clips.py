"""Small awkward video clips whose frames carry their own number."""

import subprocess

import numpy as np

BITS = 12
X264 = "-c:v libx264 -preset veryfast -pix_fmt yuv420p"
BFRAMES = f"{X264} -bf 3 -g 30 -sc_threshold 0 -b_strategy 0"
VFR = "settb=1/600,setpts='if(lt(N,40),N*20,if(lt(N,80),800+(N-40)*60,3200+(N-80)*10))'"
ENCODED = {
    "bframes.mp4": BFRAMES,
    "long_gop.mp4": f"{X264} -bf 3 -g 250 -sc_threshold 0 -b_strategy 0",
    "open_gop.mp4": f"{BFRAMES} -x264-params open-gop=1",
    "intra_refresh.mp4": f"{X264} -bf 0 -g 30 -x264-params intra-refresh=1",
    "vfr.mp4": f"-vf {VFR} -vsync passthrough -enc_time_base 1/600 {BFRAMES}",
    "anamorphic.mp4": f"-vf setsar=4/3 {BFRAMES}",
    "hevc10.mp4": "-c:v libx265 -preset ultrafast -pix_fmt yuv420p10le "
    "-x265-params keyint=30:log-level=none",
    "vp9.webm": "-c:v libvpx-vp9 -deadline realtime -cpu-used 8 -g 30",
    "mjpeg.avi": "-c:v mjpeg -q:v 5 -pix_fmt yuvj420p",
    "xvid_packed.avi": "-c:v libxvid -q:v 5 -bf 2 -g 30",
    "h264_no_pts.avi": BFRAMES,
    "mpeg2.mpg": "-c:v mpeg2video -q:v 5 -bf 2 -g 15",
}
# name: (source clip, input options, output options); the stream is copied.
REMUXED = {
    "edit_list.mp4": ("bframes.mp4", "-ss 0.5", ""),
    "late_start.mp4": ("bframes.mp4", "", "-output_ts_offset 5"),
    "faststart.mp4": ("bframes.mp4", "", "-movflags +faststart"),
    "fragmented.mp4": ("bframes.mp4", "", "-movflags frag_keyframe+empty_moov"),
    "xvid_packed.mp4": ("xvid_packed.avi", "", ""),
    "h264.ts": ("bframes.mp4", "", ""),
    "open_gop.ts": ("open_gop.mp4", "", ""),
    "open_gop_cut.mkv": ("open_gop.mp4", "-ss 1.2", ""),
    "vfr.mkv": ("vfr.mp4", "", ""),
    "raw.h264": ("bframes.mp4", "", ""),
}
TRUNCATED = {
    "truncated.mp4": "faststart.mp4",
    "truncated.mkv": "vfr.mkv",
    "truncated.avi": "mjpeg.avi",
}
SOUND = [*ENCODED, *REMUXED, "rotated.mp4", "vp8_altref.webm", "starts_mid_gop.ts"]
READABLE = [*SOUND, *TRUNCATED, "pts_restart.ts"]


def draw(number, width=160, height=120):
    """Moving texture, with the number as black and white cells in the top quarter."""
    y, x = np.ogrid[:height, :width]
    image = (64 + ((x + 3 * number) ^ (y + number)) % 128).astype(np.uint8)
    image[: height // 4] = 255 * ((number >> (np.arange(width) * BITS // width)) & 1)
    return np.dstack([image] * 3)


def read_number(image):
    height, width = image.shape[:2]
    cells = image[height // 8, (2 * np.arange(BITS) + 1) * width // (2 * BITS)]
    return sum(1 << bit for bit, value in enumerate(cells) if value.mean() > 127)


def ffmpeg(options, target, data=None):
    command = ["ffmpeg", "-v", "error", "-y", *options.split(), target.name]
    subprocess.run(command, input=data, cwd=target.parent, check=True, stderr=subprocess.DEVNULL)


def encode(path, options, numbers=range(120)):
    data = b"".join(draw(number).tobytes() for number in numbers)
    ffmpeg(
        f"-f rawvideo -pix_fmt rgb24 -s 160x120 -r 30 -i - -pix_fmt yuv420p {options}", path, data
    )


def make_all(out):
    for name, options in ENCODED.items():
        encode(out / name, options)
    for name, (source, before, after) in REMUXED.items():
        ffmpeg(f"{before} -i {source} -c copy {after}", out / name)
    try:
        ffmpeg("-display_rotation 90 -i bframes.mp4 -c copy", out / "rotated.mp4")
    except subprocess.CalledProcessError:  # before ffmpeg 6
        ffmpeg("-i bframes.mp4 -c copy -metadata:s:v rotate=90", out / "rotated.mp4")
    for number in (1, 2):  # VP8 writes its invisible frames only in two-pass mode
        options = f"-c:v libvpx -auto-alt-ref 1 -lag-in-frames 16 -g 60 -b:v 100k -pass {number}"
        encode(out / "vp8_altref.webm", f"{options} -passlogfile vp8")
    for name, source in {**TRUNCATED, "no_moov.mp4": "bframes.mp4"}.items():
        whole = (out / source).read_bytes()
        (out / name).write_bytes(whole[: len(whole) * 6 // 10])
    stream = (out / "h264.ts").read_bytes()
    (out / "starts_mid_gop.ts").write_bytes(stream[len(stream) // 188 // 8 * 188 :])
    joined = out / "pts_restart.ts"
    encode(joined, BFRAMES, range(120, 240))
    joined.write_bytes(stream + joined.read_bytes())
