default:
  image: node:26
  before_script:
    - npm ci

hotmut-shard:
  parallel: 4
  script:
    - npx hotmut --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --reporters json
    - mkdir shards && mv reports/mutation/mutation.json "shards/$CI_NODE_INDEX.json"
  artifacts:
    paths: [shards]

hotmut-merge:
  needs: [hotmut-shard]
  script:
    - npx hotmut merge shards/*.json --reporters clear-text,html,markdown
  artifacts:
    when: always
    paths: [reports/mutation]
