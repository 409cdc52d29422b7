"""karar by point and click: it edits a study, runs its analyses and shows their documents.

The server (Starlette and Jinja) edits `study.toml`, and imports no numerical code. For each result
it cuts a `WorkOrder` from the study: that analysis, those it needs, and the versions of their
files. The order's hash keys the job, so a page asks for what it wants and shows the last result,
marked as old, until the job is done. `orders.py` is also where a study is confined to its folder.

One worker process runs the jobs (`work/`), keeps the tables that it read, and answers with the
plain data of `shown.py`. If it dies, another takes its place. Forms come from the analyses' fields
(`controls.py`); `purposes.py` says which come first, and `words.py` labels them.

Every request returns a whole page, which Idiomorph, the only third-party script, merges into the
one on screen. So no state lives in the browser, and there is no JavaScript build.
"""
