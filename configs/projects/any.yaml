# Any repository at --repo, with no cases of its own. The work comes from flags such as --command,
# and is built by --build, or else as its kind needs. See docs/own-work.md.
name: any
