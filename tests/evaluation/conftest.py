import pytest

import hinrec


@pytest.fixture(scope="package")
def crawl(tmp_path_factory):
    return hinrec.write_sample(tmp_path_factory.mktemp("sample"), scale=0.25)


@pytest.fixture(scope="package")
def network(crawl):
    return hinrec.connect(crawl).network()
