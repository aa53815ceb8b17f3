"""The report's style sheet."""

STYLE = """
:root { color-scheme: light; --line: #d9dee4; --faint: #52606d; }
body { max-width: 66rem; margin: 0 auto; padding: 1.5rem 1rem 4rem; background: #fff; color: #1f2933;
  font: 1rem/1.5 system-ui, sans-serif; overflow-wrap: break-word; }
h1 { margin: 0; font-size: 1.7rem; line-height: 1.2; }
h2 { margin: 2.2rem 0 .5rem; font-size: 1.3rem; line-height: 1.25; }
h3 { margin: 1.2rem 0 .4rem; font-size: 1rem; }
p, ul { max-width: 52rem; margin: .5rem 0; }
ul { padding-left: 1.2rem; }
header p, figcaption, .aside { color: var(--faint); }
#verdict { margin-top: 1.2rem; padding: .9rem 1.1rem; border-left: 4px solid #2b6ca3; background: #f0f6fb; }
#verdict h2 { margin-top: 0; }
.cautions { margin: .8rem 0; padding: .5rem .9rem; border: 1px solid #e8c477; background: #fff8e6; }
.cautions h3 { margin: 0; }
.figures { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(22rem, 100%), 1fr));
  gap: 1.5rem 2.5rem; }
figure { margin: 0; break-inside: avoid; }
figure img { display: block; width: 100%; height: auto; }
figcaption { margin-top: .3rem; font-size: .9rem; }
.scroll { width: fit-content; max-width: 100%; max-height: 46rem; margin: .8rem 0; overflow: auto;
  border: 1px solid var(--line); }
table { border-collapse: separate; border-spacing: 0; font-size: .9rem; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem .7rem; border-bottom: 1px solid var(--line); background: #fff; text-align: right; }
td { white-space: nowrap; }
thead th { position: sticky; top: 0; z-index: 1; background: #f3f5f7; vertical-align: bottom; }
th:first-child { position: sticky; left: 0; border-right: 1px solid var(--line); text-align: left; }
thead th:first-child { z-index: 2; }
tbody th { font-weight: 500; }
.name { display: inline-block; width: max-content; max-width: min(20rem, 36vw); text-align: left;
  white-space: normal; }
.prose { text-align: left; }
.picked > * { background: #e1eefa; font-weight: 600; }
@media print { .scroll { max-height: none; overflow: visible; } }
"""
