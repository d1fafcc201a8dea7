"""Video frames and PDF pages."""

from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import av
import numpy as np
import PIL.Image
import pytest

from medgauge.utils.errors import ImageError
from medgauge.utils.media import PdfPage, VideoFrame, image_in, pdf_texts, video
from tests.utils.media.test_images import pixels_of

FRAMES = 60


def film(path, codec="libx264", stamps=range(FRAMES), x264="", rotation=0):
    """Each frame shows its own number, as eight stripes in binary."""
    with av.open(str(path), "w") as file:
        stream = file.add_stream(codec, Fraction(30000, 1001), width=128, height=32)
        stream.codec_context.gop_size = 12
        if codec == "libx264":
            stream.options = {"x264-params": f"bframes=3:b-adapt=0:scenecut=0{x264}"}
        if codec == "mpeg4":
            stream.codec_context.max_b_frames = 2
        if rotation:
            stream.set_display_rotation(rotation)
        for number, stamp in enumerate(stamps):
            stripes = np.unpackbits(np.uint8(number % 256)).repeat(16) * 255
            frame = av.VideoFrame.from_ndarray(np.tile(stripes, (32, 1)), "gray")
            frame.pts = stamp
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path


def number_on(picture):
    return int(np.packbits(np.asarray(picture)[16, 8::16, 0] > 127)[0])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("plain.mp4", {}),
        ("open_gop.mp4", {"x264": ":open-gop=1"}),
        ("variable_rate.mp4", {"stamps": [n + n * n // 9 for n in range(FRAMES)]}),
        ("late_start.mkv", {"stamps": range(100, 100 + FRAMES)}),
        ("broadcast.ts", {}),
        ("h264.avi", {}),
        ("mpeg4.avi", {"codec": "mpeg4"}),
        ("bare.h264", {}),
        ("old.mpg", {"codec": "mpeg2video"}),
        ("web.webm", {"codec": "libvpx-vp9"}),
    ],
)
def test_frames_are_exact(tmp_path, name, options):
    path = film(tmp_path / name, **options)
    numbers = [0, 1, 2, 10, 11, 12, 13, 23, 35, 47, 48, 58, 59]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda n: number_on(VideoFrame(path, n).load()), numbers)) == numbers
    for number in (-1, FRAMES):
        with pytest.raises(ImageError, match=f"{name}.*no frame {number}: it has 60"):
            VideoFrame(path, number).size()


def test_frames_that_an_edit_hides_are_not_counted(tmp_path):
    path = film(tmp_path / "trimmed.mp4", stamps=range(-5, FRAMES - 5))
    assert [number_on(VideoFrame(path, n).load()) for n in (0, 20, 54)] == [5, 25, 59]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_a_late_frame_is_not_decoded_from_the_start(tmp_path, monkeypatch, name):
    monkeypatch.delattr(video, "_from_the_start")
    assert number_on(VideoFrame(film(tmp_path / name), 55).load()) == 55


def test_a_path_selects_a_frame(tmp_path):
    path = film(tmp_path / "clip.MP4")
    assert number_on(pixels_of(image_in(tmp_path, "clip.MP4#7"))) == 7
    assert number_on(pixels_of(image_in(tmp_path, "clip.MP4"))) == 30
    assert image_in(tmp_path, "clip.MP4#7").digest() == VideoFrame(path, 7).digest()
    assert VideoFrame(path, 8).digest() != VideoFrame(path, 7).digest()


def test_a_phone_s_rotation_is_applied(tmp_path):
    shown = pixels_of(VideoFrame(film(tmp_path / "phone.mp4", rotation=90), 3))
    assert number_on(np.rot90(shown, -1)) == 3


def test_a_playlist_is_not_followed(tmp_path):
    film(tmp_path / "other.mp4")
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(ImageError, match=r"list\.mp4"):
        VideoFrame(tmp_path / "list.mp4", 0).load()


def test_a_missing_or_cut_video(tmp_path):
    path = tmp_path / "clip.mp4"
    with pytest.raises(ImageError, match="does not exist"):
        VideoFrame(path, 0).size()
    path.write_bytes(film(path).read_bytes()[:900])
    with pytest.raises(ImageError, match="damaged"):
        VideoFrame(path, 0).size()


def test_pdf_pages_from_many_threads(tmp_path):
    path = tmp_path / "deck.pdf"
    sizes = [(72, 36), (50, 70), (7200, 72)]
    pages = [PIL.Image.new("L", size, 100 * number) for number, size in enumerate(sizes)]
    pages[0].save(path, save_all=True, append_images=pages[1:])
    with ThreadPoolExecutor(4) as pool:
        shown = list(pool.map(lambda n: pixels_of(PdfPage(path, n % 3)), range(12)))
    assert [page[9, 9, 0] for page in shown] == pytest.approx([0, 100, 200] * 4, abs=2)
    assert [page.shape[1] for page in shown[:3]] == [150, 105, 2400]
    assert np.array_equal(pixels_of(image_in(tmp_path, "deck.pdf#1")), shown[1])
    assert np.array_equal(pixels_of(image_in(tmp_path, "deck.pdf")), shown[0])
    with pytest.raises(ImageError, match="no page 3: it has 3"):
        PdfPage(path, 3).size()


def test_pdf_texts(tmp_path):
    path = tmp_path / "deck.pdf"
    path.write_text("""%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R 4 0 R]/Count 2/MediaBox[0 0 200 100]>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/Contents 5 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Type/Page/Parent 2 0 R>> endobj
5 0 obj <</Length 55>> stream
BT /F 12 Tf 9 60 Td (Fourier) Tj 0 -20 Td (slice) Tj ET
endstream endobj
trailer <</Root 1 0 R>>""")
    assert pdf_texts(path) == ["Fourier\nslice", ""]
    path.write_text("%PDF-1.4")
    with pytest.raises(ImageError, match=r"deck\.pdf.*damaged"):
        pdf_texts(path)
