import os

import pytest
from static.marked import IMPORTS, check, samples


@pytest.mark.parametrize("sample", list(samples()), ids=lambda sample: sample.title)
def test_reports_the_marked_lines_and_no_others(sample, tmp_path):
    found = [
        (os.path.relpath(each.place.path, tmp_path), each.place.line, each.code, each.level)
        for each in check(tmp_path, sample.files)
    ]
    levels = {mark[:3]: mark[3] for mark in sample.expected}
    shown = [
        (*each[:3], each[3] if levels.get(each[:3]) else None)
        for each in found
        if each[3] != "note" or levels.get(each[:3]) == "note"
    ]
    assert sorted(shown, key=str) == sorted(sample.expected, key=str)


def test_a_leak_names_the_folds_that_were_given_it(tmp_path):
    code = IMPORTS + (
        "X, y = np.load('x.npy'), np.load('y.npy')\n"
        "cross_val_score(Ridge(), X, y)\n"
        "scaled = StandardScaler().fit_transform(X)\n"
        "cross_val_score(Ridge(), scaled, y)\n"
    )
    [leak] = [each for each in check(tmp_path, {"a.py": code}) if each.code == "SA202"]
    lines = {note.place.line - leak.place.line for note in leak.related}
    assert 1 in lines
    assert -1 not in lines


def test_a_leak_names_the_split_in_its_own_file(tmp_path):
    scales = "X = StandardScaler().fit_transform(np.load('x.npy'))\ntrain_test_split(X)\n"
    files = {
        "a.py": IMPORTS + "from b import X\ntrain_test_split(X[::2])\n",
        "b.py": IMPORTS + scales,
    }
    [leak] = [each for each in check(tmp_path, files) if each.code == "SA201"]
    assert {note.place.path for note in leak.related} == {leak.place.path}
