import io
import signal
import subprocess
import sys
import time
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from helpers import COMMAND, PHOTO, STYLE, difference, pixels, save, small
from PIL import Image, ImageSequence

SCENE = small(PHOTO, (160, 64))
FRAMES = [SCENE.crop((2 * i, 0, 2 * i + 96, 64)) for i in range(10)]
UNPAINTED = (STYLE, "--strength", 0)  # shows what reading and writing do
RATE = 48_000


def record(path, frames=FRAMES, codec="libx264", form="yuv420p", times=None, sound=None, tags=(), set_up=None):
    """`times` are in milliseconds. The sound is silent but for a tone from 0.5 s to 0.6 s."""
    Path(path).parent.mkdir(exist_ok=True)
    flags = {"movflags": "+faststart"} if str(path).endswith(".mp4") else {}
    with av.open(str(Path(path).absolute()), "w", container_options=flags) as output:
        output.metadata.update(tags)
        settings = {"crf": "8", "x265-params": "log-level=none"} if codec == "libx265" else {"crf": "8"}
        video = output.add_stream(codec, 10, settings if codec.startswith("lib") else {})
        video.cctx.width, video.cctx.height = frames[0].size
        video.cctx.pix_fmt, video.cctx.time_base = form, Fraction(1, 1000)
        audio = sound and output.add_stream(sound, RATE, layout="mono")
        if set_up:
            set_up(video)
        for index, image in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.asarray(image.convert("RGBA")), "rgba")
            frame.pts, frame.time_base = times[index] if times else 100 * index, Fraction(1, 1000)
            for packet in video.encode(frame):
                packet.duration = 100
                output.mux(packet)
        for packet in video.encode(None):
            packet.duration = 100
            output.mux(packet)
        if audio:
            seconds = np.arange(RATE, dtype=np.float32) / RATE
            tone = av.AudioFrame.from_ndarray(
                (np.sin(3000 * seconds) * (abs(seconds - 0.55) < 0.05))[None], "flt", "mono"
            )
            tone.sample_rate, tone.pts = RATE, 0
            output.mux([*audio.encode(tone), *audio.encode(None)])
    return path


def played(path):
    """The frames, the milliseconds at which they appear, and those at which the last one ends."""
    if Path(path).suffix in (".gif", ".webp"):
        with Image.open(path) as image:
            frames = [frame.convert("RGBA") for frame in ImageSequence.Iterator(image)]
        times = np.cumsum([0, *(frame.info["duration"] for frame in frames)]).tolist()
        return [frame.convert("RGB") for frame in frames], times[:-1], times[-1]
    with av.open(path) as container:
        frames = list(container.decode(video=0))
        end = frames[-1].time + frames[-1].duration * float(frames[-1].time_base)
        return [frame.to_image() for frame in frames], [round(1000 * frame.time) for frame in frames], round(1000 * end)


def tone_starts(path):
    with av.open(path) as container:
        for frame in container.decode(audio=0):
            if len(loud := np.flatnonzero(abs(frame.to_ndarray()[0]) > 0.3)):
                return frame.time + loud[0] / frame.sample_rate


def animate(path, frames=FRAMES, **options):
    return save(frames[0], path, save_all=True, append_images=frames[1:], **{"duration": 100} | options)


def test_a_video_is_painted_into_an_mp4_that_browsers_play(cli):
    place = {"location": "+48.8577+002.2950/", "creation_time": "2020-01-02T03:04:05Z"}
    record("take 1:2.mov", sound="aac", tags=place)
    (result,) = cli("stylize", "take 1:2.mov", "ink", "--json").json
    assert result == "take 1:2__ink.mp4"
    frames, *timing = played(str(Path(result).absolute()))
    assert timing == [list(range(0, 1000, 100)), 1000]
    assert min(map(difference, frames, FRAMES, strict=True)) > 15
    data = Path(result).read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")
    with av.open(io.BytesIO(data)) as container:
        codec = container.streams.video[0].cctx
        assert (codec.name, codec.pix_fmt, codec.colorspace) == ("h264", "yuv420p", 1)
        assert not place.keys() & container.metadata.keys()
    cli("stylize", "take 1:2.mov", *UNPAINTED, "--keep-metadata", "-o", "dated.mp4")
    with av.open("dated.mp4") as container:
        assert place.keys() & container.metadata.keys() == {"creation_time"}


@pytest.mark.parametrize("out", ["a.mp4", "a.webm", "a.gif", "a.webp"])
def test_every_format_keeps_colours_and_uneven_timing_and_follows_the_overwrite_rule(cli, out):
    times = [0, 40, 80, 300, 340, 500, 520, 700, 800, 900]
    command = ("stylize", record("in.mkv", times=times), *UNPAINTED, "-o", out, "--json")
    cli(*command)
    frames, *timing = played(out)
    assert timing == [times, 1000]
    assert max(map(difference, frames, FRAMES, strict=True)) < 6
    assert abs(pixels(frames[0]).mean((0, 1)) - pixels(FRAMES[0]).mean((0, 1))).max() < 2.5
    assert cli(*command, "--skip-existing").json == []
    assert cli(*command, "--skip-existing", "--quality", "fast").json == []
    assert cli(*command, "--skip-existing", "--quality", "fine").json == [out]
    assert cli(*command, "--skip-existing", "--quality", "fine", "--end", 0.5).json == [out]
    animate(out) if out in ("a.gif", "a.webp") else record(out, codec="libvpx-vp9")
    assert "--force" in cli.refuses(*command)


@pytest.mark.parametrize(
    ("name", "codec", "form"),
    [
        ("a.MOV", "libx265", "yuv420p10le"),
        ("a.webm", "libvpx-vp9", "yuv420p"),
        ("a.mkv", "libx264", "yuv444p"),
        ("b.mov", "prores_ks", "yuv422p10le"),
        ("a.mp4", "libx264", "yuvj420p"),
        ("a.mts", "libx264", "yuv420p"),
    ],
)
def test_what_phones_and_editors_write_is_read(cli, name, codec, form):
    cli("stylize", record(name, codec=codec, form=form), *UNPAINTED, "-o", "out.mp4")
    frames, times, _ = played("out.mp4")
    assert times == list(range(0, 1000, 100))
    assert max(map(difference, frames, FRAMES, strict=True)) < 6


@pytest.mark.parametrize(("degrees", "mirrored"), [(90, False), (-90, False), (180, False), (0, True), (90, True)])
def test_a_turned_video_comes_out_upright(cli, degrees, mirrored):
    record("a.mp4", set_up=lambda video: video.set_display_rotation(degrees, hflip=mirrored))
    cli("stylize", "a.mp4", *UNPAINTED, "-o", "a.png")
    shown = FRAMES[0].rotate(degrees, expand=True)
    assert difference("a.png", shown.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if mirrored else shown) < 6


def test_odd_sides_are_made_even_and_wide_pixels_square(cli):
    record("odd.webm", [frame.crop((0, 0, 95, 63)) for frame in FRAMES], "libvpx-vp9")
    record("wide.mp4", set_up=lambda video: setattr(video.cctx, "sample_aspect_ratio", Fraction(3, 2)))
    cli("stylize", "odd.webm", "wide.mp4", *UNPAINTED)
    assert difference(played("odd__cafe-terrace.mp4")[0][0], FRAMES[0]) < 8
    assert played("wide__cafe-terrace.mp4")[0][0].size == (144, 64)


@pytest.mark.parametrize(("transfer", "level"), [(16, 97), (18, 96)])
def test_middle_grey_in_hdr_is_middle_grey(cli, transfer, level):
    """ITU-R BT.2408 puts an 18% card at 38% of the signal in both PQ and HLG, which is 26 nits of white's 203."""

    def tag(video):
        video.cctx.color_primaries, video.cctx.color_trc = 9, transfer

    card = Image.new("RGB", (64, 64), (level,) * 3)
    card.paste((191,) * 3, (0, 0, 32, 64))  # HLG's white, and 1,000 nits in PQ
    cli("stylize", record("a.mov", [card], "libx265", "yuv420p10le", set_up=tag), *UNPAINTED, "-o", "a.png")
    assert abs(pixels("a.png")[:, 40:] - 100).max() < 4
    assert pixels("a.png")[:, :24].min() > 230


@pytest.mark.parametrize(("name", "sound"), [("a.mp4", "aac"), ("a.mov", "pcm_s16le"), ("a.mkv", "libopus")])
@pytest.mark.parametrize("out", ["b.mp4", "b.webm"])
def test_sound_stays_in_step_in_the_whole_and_in_an_excerpt(cli, name, sound, out):
    cli("stylize", record(name, sound=sound), *UNPAINTED, "-o", out)
    assert tone_starts(out) - played(out)[1][0] / 1000 == pytest.approx(0.5, abs=0.01)
    cli("stylize", name, *UNPAINTED, "-o", out, "--start", "0:00.35", "--end", 0.8)
    frames, times, end = played(out)
    assert tone_starts(out) - times[0] / 1000 == pytest.approx(0.15, abs=0.01)
    assert end - times[0] == pytest.approx(450, abs=10)
    assert difference(frames[0], FRAMES[3]) < 6


def test_an_excerpt_late_in_a_video_starts_on_its_frame(cli):
    record("a.mp4", FRAMES * 5, set_up=lambda video: setattr(video.cctx, "gop_size", 7))
    cli("stylize", "a.mp4", *UNPAINTED, "--start", 4.2, "-o", "b.mp4")
    frames = played("b.mp4")[0]
    assert len(frames) == 8 and difference(frames[0], FRAMES[2]) < 6
    assert "a.mp4: ends at 5.00 s" in cli.refuses("stylize", "a.mp4", STYLE, "--start", 6)
    assert "must come after" in cli.refuses("stylize", "a.mp4", STYLE, "--start", 2, "--end", 1)
    assert "--end soon" in cli.refuses("stylize", "a.mp4", STYLE, "--end", "soon")
    assert "for videos" in cli.refuses("stylize", PHOTO, STYLE, "--end", 1)


@pytest.mark.parametrize("name", ["a.gif", "a.webp", "a.png"])
def test_an_animation_moves_only_into_a_format_that_moves(cli, name):
    animate(name, duration=[100] * 9 + [2000], loop=3 - (name == "a.gif"))
    assert "only the first frame" in cli("stylize", name, *UNPAINTED).err
    assert difference("a__cafe-terrace.png", FRAMES[0]) < 6
    for out in ("b.gif", "b.webp", "b.webm", "b.mp4"):
        assert "first frame" not in cli("stylize", name, *UNPAINTED, "-o", out).err
        frames, _, end = played(out)
        assert (len(frames), end) == (10, 2900) and difference(frames[9], FRAMES[9]) < 8
    with Image.open("b.gif") as gif, Image.open("b.webp") as webp:
        assert (gif.info["loop"], webp.info["loop"]) == (2, 3)


@pytest.mark.parametrize("out", ["b.gif", "b.webp", "b.webm"])
def test_transparency_is_kept(cli, out):
    sprites = [Image.new("RGBA", (96, 64)) for _ in range(3)]
    for index, sprite in enumerate(sprites):
        sprite.paste(FRAMES[0].crop((32, 0, 64, 32)), (16 * index, 16))
    cli("stylize", animate("a.png", sprites), "ink", "-o", out)
    cli("stylize", out, *UNPAINTED, "-o", "last.png", "--start", 0.2)
    assert abs(pixels("last.png")[..., 3] - pixels(sprites[2])[..., 3]).mean() < 1


def test_a_folders_videos_are_counted_until_they_are_asked_for(cli):
    record("roll/a.mov")
    save(FRAMES[0], "roll/b.jpg")
    command = ("stylize", "roll", *UNPAINTED, "-o", "roll", "--format", "jpg", "--json")
    first = cli(*command)
    assert "passed over 1 video(s); --videos" in first.err and len(first.json) == 1
    for _ in range(2):  # its own results are not painted again
        names = [Path(path).name for path in cli(*command, "--videos").json]
        assert names == ["b__cafe-terrace.jpg", "a__cafe-terrace.mp4"]
    assert "is for stills" in cli.refuses("stylize", "roll/a.mov", STYLE, "--format", "gif")
    assert ".webm" in cli.refuses("stylize", "roll/a.mov", STYLE, "-o", "a.avi")
    assert "also an input" in cli.refuses("stylize", record("c.mp4"), STYLE, "-o", "c.mp4", "--force")


@pytest.mark.parametrize("name", ["a.mp4", "a.mov", "a.mkv", "a.gif", "a.webp", "a.png"])
def test_a_clip_that_is_cut_off_gets_one_line_and_no_result(cli, name):
    (record if name[2] == "m" else animate)(name, FRAMES * 4)
    data = Path(name).read_bytes()
    Path(name).write_bytes(data[: len(data) * 2 // 3])
    assert cli.refuses("stylize", name, *UNPAINTED, "-o", "b.mp4").startswith(f"Error: {name}: ")
    assert [path.name for path in Path().iterdir()] == [name]


def test_what_is_left_of_a_video_can_be_painted(cli):
    data = Path(record("a.mkv", FRAMES * 8)).read_bytes()
    Path("a.mkv").write_bytes(data[: len(data) * 3 // 4])
    advice = cli.refuses("stylize", "a.mkv", *UNPAINTED).split("; ")[1].split()[:2]
    cli("stylize", "a.mkv", *UNPAINTED, *advice)
    assert played("a__cafe-terrace.mp4")[2] == pytest.approx(1000 * float(advice[1]))


def test_what_comes_before_a_damaged_frame_can_be_painted(cli):
    record("a.mp4", FRAMES * 3, set_up=lambda video: setattr(video.cctx, "gop_size", 1))
    with av.open("a.mp4") as container:
        start, size = [(packet.pos, packet.size) for packet in container.demux(video=0)][20]
    with Path("a.mp4").open("r+b") as file:
        file.seek(start + size // 2)
        file.write(bytes(size // 4))
    assert cli.refuses("stylize", "a.mp4", *UNPAINTED).endswith("damaged at 2.0 s; --end 2 paints what is there")
    cli("stylize", "a.mp4", *UNPAINTED, "--end", 2)
    assert len(played("a__cafe-terrace.mp4")[0]) == 20


def test_a_video_in_a_pictures_place_is_not_called_damaged(cli):
    for command in (("stylize", PHOTO), ("score",)):
        assert cli.refuses(*command, record("a.mp4")).endswith("a.mp4: is a video, and a picture is needed here")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no way to send Ctrl-C to one process")
def test_ctrl_c_leaves_no_file(cli):
    record("a.mp4", FRAMES * 200)
    with subprocess.Popen(
        [*COMMAND, "stylize", "a.mp4", "ink"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    ) as process:
        while not list(Path().glob(".*.part")) and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode and [path.name for path in Path().iterdir()] == ["a.mp4"]


def test_stills_import_no_video_library(cli):
    record("roll/a.mp4")
    animate("roll/b.gif")
    script = (
        "import sys; from aesstyler_cli.commands import app;"
        "app(['stylize', 'roll', 'ink'], standalone_mode=False); print(*{'av', 'cv2'} & sys.modules.keys())"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.strip() == b""
    assert Path("b__ink.png").exists()
