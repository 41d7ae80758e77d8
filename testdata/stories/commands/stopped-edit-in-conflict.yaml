about: "The gate stops an apply that edited a field of the release's. To ship that edit takes --keep."
settings: {Pipelines: ci, Gate: prod/*}
steps:
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 256}]}
  - by: infra/terraform
    CreateService: {cluster: prod, serviceName: api, taskDefinition: api, desiredCount: 2}
  - wait: 5m
  - by: oncall/revguard
    run: [gate, 'on', prod/api, --yes]
  - wait: 10m
  - by: ci/aws-cli
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v2', memory: 256, environment: [{name: A, value: release}]}]}
  - by: ci/aws-cli
    UpdateService: {cluster: prod, service: api, taskDefinition: api}
  - wait: 10m
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 256, environment: [{name: A, value: code}]}]}
  - by: infra/terraform
    UpdateService: {cluster: prod, service: api, taskDefinition: api}
  - wait: 10m
  - by: oncall/revguard
    run: [repair, prod/api, --yes]
    refused: true
  - by: oncall/revguard
    run: [repair, prod/api, --yes, --keep, 'api:3']
expect:
  subjects: {prod/api: {images: ['api:v2'], environment: {A: code}}}
