about: "Two services lose their revisions. The older is not restored above the copy of the newer, which a job follows."
settings: {Repair: '*', Pipelines: ci}
steps:
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 256}]}
  - by: infra/terraform
    CreateService: {cluster: prod, serviceName: worker, taskDefinition: 'api:1', desiredCount: 2}
  - by: ci/aws-cli
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v2', memory: 256}]}
  - by: ci/aws-cli
    CreateService: {cluster: prod, serviceName: api, taskDefinition: 'api:2', desiredCount: 2}
  - by: infra/terraform
    PutRule: {Name: nightly, ScheduleExpression: rate(1 day), State: ENABLED}
  - by: infra/terraform
    PutTargets: {Rule: nightly, Targets: [{Id: t, Arn: 'arn:aws:ecs:us-east-1:111122223333:cluster/prod', RoleArn: 'arn:aws:iam::111122223333:role/runner', EcsParameters: {TaskDefinitionArn: 'arn:aws:ecs:us-east-1:111122223333:task-definition/api'}}]}
  - wait: 10m
  - by: cleaner/aws-cli
    DeregisterTaskDefinition: {taskDefinition: 'api:2'}
  - wait: 10m
  - by: cleaner/aws-cli
    DeregisterTaskDefinition: {taskDefinition: 'api:1'}
expect:
  findings:
    - {subject: prod/api, repair: done}
    - {subject: prod/worker, repair: newer-revision}
  subjects: {'rule:nightly': {images: ['api:v2']}}
