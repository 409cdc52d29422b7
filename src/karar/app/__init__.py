"""karar by point and click: it edits a study, runs its analyses and shows their documents."""
