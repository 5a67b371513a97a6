apiVersion: fnpipe.dev/v1alpha1
kind: TrustPolicy
rules:
- source: registry.example.com/functions
  publicKey: |
    -----BEGIN PUBLIC KEY-----
    MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEIop3h/WfG+qQpF0D01gYG+m2XUT9
    h8FzLFSJkWhEXAuEA3+pCAcT2RHs4hIyO9Mx8UO34/v6IrysZOL6z0Epww==
    -----END PUBLIC KEY-----
- source: https://example.com/releases
  keyless: {issuer: "https://issuer.example.com", identity: release@example.com}
- source: https://example.com/nightly
  keyless: {issuer: "https://issuer.example.com", identityRegexp: '.*@example\.com', trustedRoot: root.json}
