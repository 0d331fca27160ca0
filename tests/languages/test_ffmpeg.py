import os
import random
import shutil

import pytest
from support import ENGINE, accepts, allowed

import gramask as gm
from gramask.languages import ffmpeg

SEEDS = int(os.environ.get("GRAMASK_TEST_SEEDS", "50"))
HELP = {
    "-h full": """Print help / information / capabilities:
-version            show version

Global options:
-y                  overwrite output files
-stdin              enable interaction
-vsync              set video sync method
-f fmt              force format
-c[:<stream_spec>] <codec>  select a codec
-map spec           set input stream mapping
-pix_fmt format     set pixel format
-vf filter_graph    set video filters
-filter_complex graph_description  create a complex filtergraph

AVCodecContext AVOptions:
  -b                 <int64>      E..VA...... set bitrate
  -flags             <flags>      ED.VAS..... (default 0)
     gray                         ED.V....... only grayscale
     loop                         E..V....... use loop filter

(a)split AVOptions:
   outputs           <int>        ..FVA...... set number of outputs

overlay AVOptions:
   x                 <string>     ..FV....... set the x expression
   eval              <int>        ..FV....... when to evaluate
     init            0            ..FV....... once

framesync AVOptions:
   shortest          <boolean>    ..FV....... end early

noise AVOptions:
  -amount            <string>     ...VA...B..
""",
    "-h filter=size": "other AVOptions:\n   w                 <string>     ..FV....... width\n",
    "-codecs": " D..... = Decoding supported\n DEV.L. h264  H.264\n DEA.L. aac  AAC\n",
    "-encoders": " V..... = Video\n V....D libx264  H.264\n",
    "-formats": " D. = Demuxing\n D  lavfi  Filters\n DE mov,mp4  QuickTime\n  E null  None\n",
    "-filters": "  T.. = Timeline\n ... split  V->N\n TS. overlay  VV->V\n ... size  V->V\n",
    "-pix_fmts": "I.... = Input\nIO... yuv420p  3  12\n",
}


@pytest.fixture(scope="module")
def grammar(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ffmpeg")
    for topic, text in HELP.items():
        (folder / f"-hide_banner {topic}").write_text(text)
    (folder / "ffmpeg").write_text('#!/bin/sh\ncat "$(dirname "$0")/$*"\n')
    (folder / "ffmpeg").chmod(0o755)
    return ffmpeg.grammar(folder / "ffmpeg")


@pytest.mark.parametrize(
    "words",
    [
        "-y -nostdin -vsync 1 -c:v:0 libx264 -c:a aac -c copy -b:v 1M -pix_fmt yuv420p -f mp4",
        "-version -vf 'sws_flags=area;size'",
        "-flags +gray-loop -vb 3",
        "-i b -map 1:a? -map -0:v:1",
        "-vf size=w=1,size=640:-1,split",
        "-vf \"overlay=x='if(a,b)':eval=init:shortest=1:enable='gt(t,1)', size\"",
        "-vf 'overlay=x=if(a\\,b)' -vf \"overlay=x=if(a\\,b)\" -vf overlay=x=a\\\\,b",
        "-vf overlay=\"x=1:eval=0,size\" -vf overlay=x='a b':x=2",
        "-vf '[in]split[a][b];[a][b]overlay[out]'",
        "-filter_complex \"[0:v] split=2 [a][ab]; \\\n  [ab][a]overlay[o]\" -map '[o]'",
        "-f lavfi -i size=w=1 -i ghost=1",
    ],
)
def test_accepts(grammar, words):
    assert accepts(grammar, f"ffmpeg -i in.mp4 {words} out.mp4")
    assert not accepts(grammar, f"ffmpeg -i in.mp4 {words} -ghost out.mp4")


@pytest.mark.parametrize(
    "words",
    [
        "-amount 1",
        "-vsync -ghost",
        "-c:a libx264",
        "-c ghost",
        "-f ghost",
        "-pix_fmt ghost",
        "-flags +ghost",
        "-map 1",
        "-map '[a]'",
        "-filter_complex 'split[a]' -map [a]",
        "-vf size=w={1,split}",
        '-vf "size=w=!1"',
        "-i *.mp4",
        "-vf ghost",
        "-vf size,ghost",
        "-vf size=x=1",
        "-vf 'size=1: x=1'",
        "-vf size=x''=1",
        "-vf size=w=1:enable=1",
        "-vf \"size='w=1:x=2'\"",
        "-vf overlay=eval=ghost",
        "-vf 'size",
        "-vf split;size",
        "-vf split[a] -map '[a]'",
        "-f lavfi -i ghost",
        "-filter_complex [1:v]size",
        "-filter_complex 'split[a];[b]size'",
        "-filter_complex 'split[a];[a]size' -map '[a]'",
    ],
)
def test_blocks(grammar, words):
    assert not accepts(grammar, f"ffmpeg -i in.mp4 {words} out.mp4")


def test_the_environment_shows_the_labels(grammar):
    matcher = ENGINE.matcher(grammar)
    assert all(map(matcher.accept, b"ffmpeg -i a -filter_complex 'split[a][b];[a]size[c]' "))
    assert (matcher.environment.inputs, matcher.environment.labels) == (1, {"b", "c"})


@pytest.mark.parametrize("start", ["-map ", "-vf ", '-vf "overlay=', "-filter_complex '["])
def test_no_dead_end(grammar, start):
    for seed in range(SEEDS // 5 + 1):
        rng, matcher = random.Random(seed), ENGINE.matcher(grammar)
        assert all(map(matcher.accept, f"ffmpeg {start}".encode()))
        for _ in range(60):
            options = allowed(matcher)
            assert options, seed
            marks = [byte for byte in options if chr(byte) in "'\"[]:,;=\\"]
            assert matcher.accept(rng.choice(marks if marks and rng.random() < 0.5 else options))


def test_another_program_is_refused():
    with pytest.raises(gm.UsageError, match="is it ffmpeg"):
        ffmpeg.grammar("true")


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not installed")
def test_the_installed_ffmpeg():
    line = "ffmpeg -hide_banner -i a -vf scale=w=64:h=-1 -c:v ffv1 -movflags +faststart -f mov b"
    assert accepts(ffmpeg.grammar(), line)
    for name in ("hide_banner", "scale", "w=", "ffv1", "faststart"):
        assert not accepts(ffmpeg.grammar(), line.replace(name, f"q{name}"))
