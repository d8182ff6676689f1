tools: {read: 0, write: 1}
rules: [{name: secrets, kind: norm, when: 'paths.exists(p, p.startsWith("/etc/"))'}]
