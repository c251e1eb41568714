test:
  services: [postgres:17]
  script: npm test
deploy:
  only: [release]
  script: ./deploy deploy/api.yaml
