from physim.host.sources import ROOT, digest_files, source_files


def names(module):
    return {file.relative_to(ROOT).as_posix() for file in source_files(module)}


def test_the_truth_depends_on_programs_and_on_families_found_by_name_but_not_on_life():
    files = names("physim.evaluator.truth")
    assert {"physim/interface/program.py", "physim/families/waves.py"} <= files
    assert not any("/life/" in name or "/cli/" in name for name in files)


def test_a_digest_changes_with_contents_and_facts(tmp_path):
    file = tmp_path / "a.py"
    file.write_text("a = 1")
    before = digest_files([file])
    assert before == digest_files([file, file]) != digest_files([file], "fact")
    file.write_text("a = 2")
    assert digest_files([file]) != before
