import re

import pytest

from gestaltzoo.reports import study


@pytest.mark.parametrize("name", study.names())
def test_study_writes_its_page_and_images(name, tmp_path):
    setup = study.Setup(quick=True, cores=1)
    try:
        found = study.run(name, setup)
    except study.NeedsData:
        pytest.skip("this study needs the public data")
    page = found.write(tmp_path, name, setup).read_text()
    images = re.findall(r"!\[.*?\]\((.*?)\)", page)
    assert images
    assert all((tmp_path / image).stat().st_size > 1000 for image in images)
    assert found.method
    assert not re.search(r"\bnan\b", page)
