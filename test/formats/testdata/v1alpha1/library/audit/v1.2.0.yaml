apiVersion: fnpipe.dev/v1alpha1
kind: InstalledFunction
id: audit
version: v1.2.0
tags: [latest]
protocol: krm
source: https://example.com/v1.2.0/audit_{os}_{arch}.tar.gz
digests:
  linux/amd64: sha256:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
verification: signature
signer: release.pub
programDigest: sha256:132b88acd1bf02907da8575ae792af99c5288cda8b1467b3c387d396428cfd04
args: [--strict]
