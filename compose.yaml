# docker compose up -d openarena    needs no set-up
# docker compose up -d quake3       needs the game's pk3s in ./game/baseq3
#
# Both use port 27960, so a plain `docker compose up` starts only the first.
x-server: &server
  # To be listed on the internet, set Q3_DEDICATED to 2 and replace this with `network_mode: host`.
  ports:
    - "27960:27960/udp"
  environment:
    Q3_SV_HOSTNAME: A q3ded server
    Q3_BOT_MINPLAYERS: 4
    # With no value here, it comes from your shell or from a .env file.
    Q3_RCONPASSWORD:
  restart: unless-stopped
  # Docker's default driver never rotates, so the log would grow until the disk is full.
  logging: { driver: local }
  # For `docker compose attach`, which gives the console.
  stdin_open: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  openarena:
    <<: *server
    image: q3ded-openarena
    build: { context: ., target: openarena }
    pull_policy: never
    volumes:
      - openarena:/data

  quake3:
    <<: *server
    profiles: [quake3]
    image: q3ded
    build: { context: ., target: server }
    pull_policy: never
    volumes:
      - ./game:/game:ro
      - quake3:/data

volumes:
  openarena:
  quake3:
