import os

import pytest

from slicewise.app.store.database import Database


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request):
    if request.param == "sqlite":
        return os.environ["SLICEWISE_DB"]
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def database(url):
    return Database(url)
