about: "On call has since set the unshipped variable. A repair overwrites that only when told to."
settings: {Repair: '*', Pipelines: ci}
steps:
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 256, environment: [{name: A, value: '1'}]}]}
  - by: infra/terraform
    CreateService: {cluster: prod, serviceName: api, taskDefinition: api, desiredCount: 2}
  - wait: 10m
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 256, environment: [{name: A, value: '2'}]}]}
  - wait: 10m
  - by: ci/aws-cli
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v2', memory: 256, environment: [{name: A, value: '1'}]}]}
  - by: ci/aws-cli
    UpdateService: {cluster: prod, service: api, taskDefinition: api}
  - wait: 10m
  - by: oncall/console
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v2', memory: 256, environment: [{name: A, value: '9'}]}]}
  - by: oncall/console
    UpdateService: {cluster: prod, service: api, taskDefinition: api}
  - wait: 10m
  - by: oncall/revguard
    run: [repair, prod/api, --yes]
    refused: true
  - by: oncall/revguard
    run: [repair, prod/api, --yes, --keep, 'api:2']
  - wait: 10m
expect:
  findings:
    - {kind: unshipped, repair: done}
  subjects: {prod/api: {environment: {A: '2'}}}
