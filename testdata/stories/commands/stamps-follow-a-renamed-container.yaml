about: "The code renames the container. A rollback of the images still takes the release's stamp back."
settings: {Repair: '*', Pipelines: ci}
steps:
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 256, environment: [{name: VER, value: '1'}]}]}
  - by: infra/terraform
    CreateService: {cluster: prod, serviceName: api, taskDefinition: api, desiredCount: 2}
  - wait: 10m
  - by: ci/aws-cli
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v2', memory: 256, environment: [{name: VER, value: '2'}]}]}
  - by: ci/aws-cli
    UpdateService: {cluster: prod, service: api, taskDefinition: api}
  - wait: 10m
  - by: ci/aws-cli
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v3', memory: 256, environment: [{name: VER, value: '3'}]}]}
  - by: ci/aws-cli
    UpdateService: {cluster: prod, service: api, taskDefinition: api}
  - wait: 10m
  - by: ci/aws-cli
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v4', memory: 256, environment: [{name: VER, value: '4'}]}]}
  - by: ci/aws-cli
    UpdateService: {cluster: prod, service: api, taskDefinition: api}
  - wait: 10m
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: web, image: 'api:v4', memory: 256, environment: [{name: VER, value: '4'}]}]}
  - by: infra/terraform
    UpdateService: {cluster: prod, service: api, taskDefinition: api}
  - wait: 10m
  - by: oncall/revguard
    run: [rollback, prod/api, --yes, --images-only]
  - wait: 10m
expect:
  subjects: {prod/api: {images: ['api:v3'], environment: {VER: '3'}}}
