# The hooks take every package, not the staged files: a deleted file or a lock above a package changes it too.
- id: fnpipe-render
  name: fnpipe render
  description: Renders every kpt package, and edits its files.
  language: system
  entry: fnpipe render
  args: [./...]
  pass_filenames: false
  always_run: true
- id: fnpipe-check
  name: fnpipe render --check
  description: Fails if a kpt package is not rendered, and edits nothing.
  language: system
  entry: fnpipe render --check --diff
  args: [./...]
  pass_filenames: false
  always_run: true
