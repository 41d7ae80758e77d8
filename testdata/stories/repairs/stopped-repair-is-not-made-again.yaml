about: "A person stops a repair, and ECS returns to that same release. It is still backed out when the next apply goes back, over an hour later."
settings: {Repair: '*', Pipelines: ci}
steps:
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 256}]}
  - by: infra/terraform
    CreateService: {cluster: prod, serviceName: api, taskDefinition: 'api:1', desiredCount: 2}
  - wait: 10m
  - by: ci/aws-cli
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v2', memory: 256}]}
  - by: ci/aws-cli
    UpdateService: {cluster: prod, service: api, taskDefinition: 'api:2'}
  - wait: 10m
  - by: infra/terraform
    UpdateService: {cluster: prod, service: api, taskDefinition: 'api:1'}
  - wait: 1m
  - by: sso:oncall/console
    StopServiceDeployment: {serviceDeploymentArn: 'latest:prod/api', stopType: ROLLBACK}
  - wait: 70m
  - by: infra/terraform
    UpdateService: {cluster: prod, service: api, taskDefinition: 'api:1'}
expect:
  writes: [UpdateService]
  subjects: {prod/api: {images: ['api:v1']}}
