from concurrent.futures import ThreadPoolExecutor

import pandas as pd

from analysis.stats.sums import Groups


def test_each_thread_gets_the_groups_of_its_own_table():
    tables = [pd.DataFrame({"kind": [f"{number}-a", f"{number}-b"] * 50}) for number in range(200)]
    with ThreadPoolExecutor(8) as pool:
        found = [groups.table["group"].tolist() for groups in pool.map(Groups.of, tables)]
    assert found == [[f"{number}-a", f"{number}-b"] for number in range(200)]
