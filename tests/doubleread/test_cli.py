from tests.faults.installation import Installation


def test_a_terminal_that_lacks_a_character_still_gets_the_result(tmp_path):
    (tmp_path / "t.csv").write_text("p,label,question\n.9,1,verglacé\n.8,0,verglacé\n", "utf-8")
    site = Installation(tmp_path / "home")
    site.env["PYTHONIOENCODING"] = "ascii"
    printed = site.run("audit_table", tmp_path / "t.csv")
    assert "verglac\\xe9" in printed and "0.500 (" in printed
