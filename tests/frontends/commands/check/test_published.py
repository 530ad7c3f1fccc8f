import json

import pytest
from support import PUBLISHED, ROOT, result


@pytest.mark.parametrize("engine", ["auto", "z3"])
@pytest.mark.parametrize("table", PUBLISHED, ids=lambda path: path.stem)
def test_published_tables(table, engine):
    expected = json.loads((ROOT / f"tests/data/published/{table.stem}.expected.json").read_text())
    faulty = any(neuron["unsatisfiable"] for neuron in expected["neurons"])
    found = result("check", table, "--engine", engine, code=int(faulty))
    assert [{key: neuron[key] for key in expected["neurons"][0]} for neuron in found["neurons"]] == expected["neurons"]
    assert found["pairs"] == expected["pairs"] | {"unknown": 0}
