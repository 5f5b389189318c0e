rules:
  # act, Gitea and actionlint do not know `uses: $/...`, so the actions are named by their path.
  self-repository:
    disable: true
