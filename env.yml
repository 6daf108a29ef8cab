# conda env create -f env.yml, from the root of the checkout.
name: action-analysis
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - anyio>=4.14
  - anywidget>=0.9
  - av>=18
  - charset-normalizer>=3.4
  - filelock>=3.13
  - httpx>=0.28
  - ipython>=8
  - jinja2>=3.1.6
  - jupyterlab>=4
  - markupsafe>=2.1
  - matplotlib-base>=3.10
  - numpy>=2
  - openpyxl>=3.1.5
  - pandas>=3
  - papermill>=2.7
  - pillow>=11
  - psutil>=5.9
  - pyarrow>=24
  - pydantic>=2.13
  - pydantic-core>=2.46
  - pylatexenc>=2.11
  - pyyaml>=6.0.1
  - sacrebleu>=2.6
  - scikit-learn>=1.6
  - scipy>=1.15
  - seaborn>=0.13.2
  - snowballstemmer>=2.2
  - statsmodels>=0.14.6
  - tqdm>=4.66.3
  - traitlets>=5.9
  # Local models. On a machine with an NVIDIA GPU, write pytorch-gpu for pytorch-cpu.
  - pytorch-cpu>=2.6
  - torchvision>=0.21
  - accelerate>=1.1
  - num2words>=0.5.14
  - distributed>=2025.1
  - pip
  - pip:
      # The package itself. It brings simplemma, genai-prices, pycocoevalcap, decord where the machine has a wheel, and
      # Hugging Face's libraries, which may be too old on conda-forge.
      - -e .[local]
