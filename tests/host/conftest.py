import pytest


@pytest.fixture(scope="session")
def demo_model_path(demo_model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "digits.model"
    demo_model.save(path)
    return path
