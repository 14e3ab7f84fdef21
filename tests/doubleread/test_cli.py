from tests.faults.installation import Installation


def test_a_terminal_that_lacks_a_character_still_gets_the_result(tmp_path):
    (tmp_path / "t.csv").write_text("p,label,question\n.9,1,verglacé\n.8,0,verglacé\n", "utf-8")
    site = Installation(tmp_path / "home")
    site.env["PYTHONIOENCODING"] = "ascii"
    printed = site.run("audit_table", tmp_path / "t.csv")
    assert "verglac\\xe9" in printed and "0.500 (" in printed


def test_importing_a_csv_does_not_load_pandas(tmp_path):
    site, file = Installation(tmp_path / "home"), tmp_path / "n.csv"
    site.seed(narratives=10)
    file.write_text("id,text,year\nN1,Verglacé,5/6/2024\nN2,,\n", "utf-8")
    loaded, years = site.python(f"""
        import io, sys
        from django.core.management import call_command
        from coding.models.studies import Study
        from coding.store import Store
        call_command("import_narratives", "crashes", {str(file)!r}, stdout=io.StringIO())
        loaded, years = "pandas" in sys.modules, Store(Study.objects.get()).read("year")
        result = loaded, years.to_pandas().fillna(0).tolist()[-2:]
    """)
    assert (loaded, years) == (False, [2024, 0])
