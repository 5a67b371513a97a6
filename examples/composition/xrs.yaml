apiVersion: platform.example.org/v1
kind: WebService
metadata:
  name: storefront
  namespace: shop
spec:
  image: registry.example.org/storefront:2.4.1
  size: large
  public: true
---
apiVersion: platform.example.org/v1
kind: WebService
metadata:
  name: checkout
  namespace: shop
spec:
  image: registry.example.org/checkout:1.9.0
