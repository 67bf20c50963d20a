"""For OpenRLHF: --reward.remote_url examples/openrlhf_reward.py"""

import misstep

reward_func = misstep.openrlhf_reward("symbolic")
