# Runs every world and publishes the site on GitHub Pages.
# Set the repository's Settings > Pages > Source to "GitHub Actions" first.
name: Site

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: pages
  cancel-in-progress: false

jobs:
  publish:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      # Scenes are keyed by content, so any earlier cache is safe to start from. Compiled
      # kernels are left out, since the next runner may have another processor.
      - uses: actions/cache@v5
        with:
          path: ~/.cache/physim/site
          key: scenes-${{ github.sha }}
          restore-keys: scenes-
      - id: pages
        uses: actions/configure-pages@v6
      - run: python -m pip install --constraint constraints.txt .
      - run: physim site build --out site --url "$SITE_URL"
        env:
          SITE_URL: ${{ steps.pages.outputs.base_url }}
      - uses: actions/upload-pages-artifact@v4
        with:
          path: site
      - id: deploy
        uses: actions/deploy-pages@v5
