import os
import random
import shutil
import subprocess

import pytest
from support import accepts, is_viable, sample

import gramask as gm
from gramask.languages import git
from gramask.languages.commands import asking

SEEDS = int(os.environ.get("GRAMASK_TEST_SEEDS", "50"))
needs_git = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
FAKE = r"""#!/bin/sh
echo "$*" >> "$0.log"
case "$*" in
--list-cmds=main) echo bake gui oven oven--helper ;;
--list-cmds=builtins) echo bake oven ;;
--man-path) dirname "$0" ;;
-h) echo "usage: git [-C <path>] [--git-dir=<path>] <command> [<args>]" ;;
"bake -h") cat <<END
usage: git bake [--[no-]rise] [<options>]
                [--(top|bottom)=<heat>] <dough>

    -q, --[no-]quiet      say nothing
    -t, --time <minutes>  how long
    --glaze[=<kind>]      add a glaze
    --tin round|square    the shape
END
;;
"oven -h") cat <<END
usage: git oven [-v] (on | off) [--now]
   or: git oven clean [-f]
END
;;
esac
"""


def script(path, text):
    path.write_text(text)
    path.chmod(0o755)
    return path


def test_everything_comes_from_the_help(tmp_path):
    (tmp_path / "man1").mkdir()
    (tmp_path / "man1/git-bake.1").write_text(".PP\n\\-<n>, \\fB\\-\\-steam\\fR=<ml>\n.RS 4\n")
    grammar = git.grammar(program=script(tmp_path / "git", FAKE))
    assert "bake" not in (tmp_path / "git.log").read_text()
    for line in (
        "git -C x --git-dir=y bake -qt5 --no-quiet --no-rise --top=3 --glaze=egg --tin=round a",
        "git bake -3 --steam 20",
        "git oven -v on --now",
        "git oven clean -f",
        "git gui",
    ):
        assert accepts(grammar, line), line
    for line in ("commit", "oven--helper", "bake --now", "bake -t", "oven on -f", "oven open"):
        assert not accepts(grammar, f"git {line}"), line
    assert "gui" not in (tmp_path / "git.log").read_text()


def test_a_program_that_is_missing_wrong_or_slow(tmp_path, monkeypatch):
    with pytest.raises(gm.UsageError, match="cannot find"):
        git.grammar(program=tmp_path / "none")
    with pytest.raises(gm.UsageError, match="does not list its commands"):
        git.grammar(program=script(tmp_path / "mute", "#!/bin/sh\n"))
    monkeypatch.setattr(asking, "TIMEOUT", 0.05)
    with pytest.raises(gm.LimitError, match="no answer"):
        git.grammar(program=script(tmp_path / "slow", "#!/bin/sh\nexec sleep 30\n"))


def run_git(folder, *lines):
    for line in lines:
        command = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com", *line.split()]
        done = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True)
    return done.stdout.strip()


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    (folder / "src").mkdir()
    (folder / "src/a b.py").write_text("a")
    run_git(
        folder, "init -b main", "add .", "commit --no-gpg-sign -m a", "update-ref refs/tags/v1 @"
    )
    run_git(folder, "branch main2", "branch é$x", "remote add origin ../other")
    run_git(folder, "update-ref refs/remotes/origin/topic HEAD")
    return folder


@needs_git
@pytest.mark.parametrize(
    "line",
    [
        "commit -am 'a message' --no-verify",
        "log --oneline -5 --author Ann v1..main2~2 -- any/path",
        "diff --staged -M50% --stat origin/topic 'src/a b.py' src/ 'src/*.py'",
        "switch topic",
        "switch -c new 'é$x'",
        "checkout -b new main@{1}",
        "branch new v1",
        "branch -D main2",
        "branch --merged",
        "tag -d v1",
        "push -u origin +main:anything",
        "push https://example.com/a.git --delete topic",
        "stash -u",
        "diff --no-index any other",
        "branch -m main any",
        "tag -l 'v*' 'w*'",
        "stash pop --index stash@{0}",
        "remote set-url origin x",
        "show HEAD:any/path",
        "--no-pager -c a=b status -sb",
    ],
)
def test_accepts(repository, line):
    grammar = git.grammar(repository)
    assert accepts(grammar, f"git {line}")
    assert not accepts(grammar, f"git {line} --ghost")
    assert accepts(git.grammar(), f"git {line}")


@needs_git
@pytest.mark.parametrize(
    "line",
    [
        "merge ghost",
        "merge main3",
        "diff ghost",
        "merge 0000000",
        "checkout ghost",
        "log main..ghost",
        "rebase --onto ghost",
        "branch -d ghost",
        "branch ghost -d",
        "branch -d v1",
        "branch --merged ghost",
        "tag -d main",
        "push upstream",
        "push origin ghost",
        "remote remove ghost",
    ],
)
def test_a_ghost_cannot_be_finished(repository, line):
    assert not is_viable(git.grammar(repository), f"git {line} ")
    assert accepts(git.grammar(), f"git {line}")


@needs_git
def test_the_shell_expands_no_word_into_an_option_or_a_revision(repository):
    grammar = git.grammar(repository)
    good = ["add *.py", "diff src/*.py *.c", "log HEAD@{1}..HEAD~2", "show HEAD^!", "add ./*"]
    bad = ["add {--ghost,a}", "add *", "diff *", "merge main@{1..3}", "show HEAD:{a,b}"]
    bad += ["commit -m *.py", 'commit -m "a!b"', "branch {a,ghost}"]
    assert [line for line in good + bad if accepts(grammar, f"git {line}")] == good


@needs_git
def test_commits_and_later_branches(repository):
    commit = run_git(repository, "rev-parse HEAD")
    assert accepts(git.grammar(repository), f"git revert {commit} {commit[:7]}")
    assert not accepts(git.grammar(repository), "git merge later")
    run_git(repository, "branch later")
    assert accepts(git.grammar(repository), "git merge later")


@needs_git
def test_an_empty_repository_has_no_dead_end(tmp_path):
    run_git(tmp_path, "init")
    grammar = git.grammar(tmp_path)
    assert not accepts(grammar, "git remote remove origin")
    starts = ("git remote", "git push", "git branch", "git tag")
    assert all(is_viable(grammar, f"{start} -") for start in starts)
    lines = [sample(grammar, random.Random(seed), 60) for seed in range(SEEDS)]
    assert any(lines)


@needs_git
def test_reading_a_repository_starts_none_of_its_programs(tmp_path):
    hook = script(tmp_path / "hook", f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    run_git(tmp_path, "init", "add hook", f"config core.fsmonitor {hook}")
    assert accepts(git.grammar(tmp_path), "git checkout hook")
    assert not (tmp_path / "ran").exists()
    with pytest.raises(gm.UsageError, match="cannot read the repository"):
        git.grammar(tmp_path / "none")
