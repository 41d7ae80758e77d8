about: "One apply reverts two services of a family. The other's revision does not make the edit a repeat."
settings: {Repair: '*', Pipelines: ci}
steps:
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 256}]}
  - by: infra/terraform
    CreateService: {cluster: prod, serviceName: api, taskDefinition: api, desiredCount: 2}
  - wait: 10m
  - by: infra/terraform
    CreateService: {cluster: prod, serviceName: worker, taskDefinition: api, desiredCount: 2}
  - wait: 10m
  - by: ci/aws-cli
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v2', memory: 256}]}
  - by: ci/aws-cli
    UpdateService: {cluster: prod, service: api, taskDefinition: api}
  - wait: 10m
  - by: ci/aws-cli
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v3', memory: 256}]}
  - by: ci/aws-cli
    UpdateService: {cluster: prod, service: api, taskDefinition: api}
  - wait: 10m
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v2', memory: 256, environment: [{name: ROLE, value: worker}]}]}
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v2', memory: 256, environment: [{name: ROLE, value: web}]}]}
  - by: infra/terraform
    UpdateService: {cluster: prod, service: api, taskDefinition: 'api:5'}
  - wait: 10s
  - by: infra/terraform
    UpdateService: {cluster: prod, service: worker, taskDefinition: 'api:4'}
  - wait: 10m
expect:
  findings:
    - {kind: stale-image, repair: may-be-meant}
  subjects: {prod/api: {images: ['api:v2'], environment: {ROLE: web}}}
